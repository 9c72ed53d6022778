#include "tuner/distributed/mpi_runner.hpp"

#include <cmath>

namespace tilewright {

using Tag = Communicator::Tag;

// No call waits for both MPI and a socket, so a rank waits for its own processes this long between
// two looks at its messages.
constexpr double polling_seconds = 0.003;

void MpiRunner::submit(int rank, const TrialRequest& request) {
  if (rank == communicator_.rank()) return local_.submit(rank, request);
  communicator_.send(rank, Tag::request, encode(Envelope{request, local_.options()}));
}

std::optional<TrialResult> MpiRunner::collect(double seconds) {
  const Stopwatch waited;
  do {
    if (const std::optional<Communicator::Message> message =
            communicator_.receive(Tag::result, 0)) {
      TrialResult result = decode_result(message->text);
      result.rank = message->from;
      return result;
    }
    if (std::optional<TrialResult> own = local_.collect(polling_seconds)) return own;
  } while (waited.seconds() < seconds);
  return std::nullopt;
}

void MpiRunner::stop_workers(const std::vector<int>& ranks) {
  for (const int rank : ranks) submit(rank, {Action::stop_workers});
  for (std::size_t done = 0; done < ranks.size(); ++done)
    communicator_.receive(Tag::stopped, INFINITY);
}

void serve_leader(Communicator& communicator, const DeviceInfo& device) {
  std::optional<LocalRunner> runner;
  int leader = 0;
  while (true) {
    const bool busy = runner && runner->busy();
    const std::optional<Communicator::Message> message =
        communicator.receive(Tag::request, busy ? 0 : INFINITY);
    if (!message) {
      if (const std::optional<TrialResult> result = runner.value().collect(polling_seconds))
        communicator.send(leader, Tag::result, encode(*result));
      continue;
    }
    leader = message->from;
    const Envelope envelope = decode_request(message->text);
    if (envelope.request.action == Action::release) return;
    if (!runner || runner->options() != envelope.options) runner.emplace(envelope.options, device);
    if (envelope.request.action == Action::stop_workers) {
      runner->stop_idle_processes();
      communicator.send(leader, Tag::stopped, "");
    } else {
      runner->submit(communicator.rank(), envelope.request);
    }
  }
}

void release(Communicator& communicator, int rank) {
  communicator.send(rank, Tag::request, encode(Envelope{.request = {Action::release}}));
}

}  // namespace tilewright
