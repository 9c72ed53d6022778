#include "cli/mpi/mpi_communicator.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <numeric>

#include "io/shared_draft.hpp"
#include "io/stopwatch.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

using namespace std::chrono_literals;

constexpr int failure_tag = 100;  // The tags below it are those of `Communicator::Tag`.
constexpr double longest_nap_seconds = 0.005;
constexpr auto between_watches = 50ms;
constexpr auto patience_with_rank_0 = 10s;

Communicator::Position find_position() {
  Communicator::Position position;
  MPI_Comm_rank(MPI_COMM_WORLD, &position.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &position.size);
  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, position.rank, MPI_INFO_NULL, &host);
  MPI_Comm_rank(host, &position.local_rank);
  MPI_Comm_size(host, &position.local_size);
  position.first_on_host = position.rank;
  MPI_Bcast(&position.first_on_host, 1, MPI_INT, 0, host);
  MPI_Comm_free(&host);

  std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
  int length = 0;
  MPI_Get_processor_name(name.data(), &length);
  position.host.assign(name.data(), length);
  return position;
}

/// For a job of one rank: returns an error message if the launcher has started more tasks.
std::string unjoined_tasks() {
  // The innermost launcher counts, since mpirun may run within a step of Slurm's. Open MPI sets the
  // first of these, and MPICH, Intel MPI and `srun --mpi=pmi2` the second.
  for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const char* const tasks = std::getenv(variable);
    if (tasks == nullptr) continue;
    if (std::string_view(tasks) == "1") break;
    return fmt::format(
        "{} tasks were started, but MPI has not joined them: use the mpirun of the MPI that this "
        "was built with, or give srun --mpi=pmix or another of `srun --mpi=list`",
        tasks);
  }
  return "";
}

bool has_ended(MPI_Request& request) {
  int ended = 0;
  MPI_Test(&request, &ended, MPI_STATUS_IGNORE);
  return ended != 0;
}

}  // namespace

MpiCommunicator::MpiCommunicator() {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  if (provided < MPI_THREAD_SERIALIZED)
    throw Error("this MPI lacks MPI_THREAD_SERIALIZED: use one that was built for threads");
  position_ = find_position();
  // Tasks that MPI has not joined would each do the whole job, and write the same files.
  if (const std::string fault = size() == 1 ? unjoined_tasks() : ""; !fault.empty()) {
    MPI_Finalize();
    throw InputError(fault);
  }
  if (rank() == 0 && size() > 1)
    watcher_ = std::jthread([this](const std::stop_token& stop) { watch_for_failures(stop); });
}

void MpiCommunicator::wait_until(const std::function<bool()>& done) {
  const Stopwatch waited;
  while (true) {
    {
      const std::scoped_lock lock(mutex_);
      sending_.remove_if([](Sending& one) { return has_ended(one.request); });
      if (done()) return;
    }
    std::this_thread::sleep_for(
        std::chrono::duration<double>(std::min(waited.seconds() / 8, longest_nap_seconds)));
  }
}

void MpiCommunicator::post(int to, int tag, std::string text) {
  const std::scoped_lock lock(mutex_);
  Sending& one = sending_.emplace_back(Sending{std::move(text)});
  MPI_Isend(one.text.data(), static_cast<int>(one.text.size()), MPI_CHAR, to, tag, MPI_COMM_WORLD,
            &one.request);
}

std::optional<Communicator::Message> MpiCommunicator::take(int tag) {
  int found = 0;
  MPI_Status status;
  MPI_Iprobe(MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &found, &status);
  if (found == 0) return std::nullopt;
  int length = 0;
  MPI_Get_count(&status, MPI_CHAR, &length);
  Message message = {status.MPI_SOURCE, std::string(length, '\0')};
  MPI_Recv(message.text.data(), length, MPI_CHAR, message.from, tag, MPI_COMM_WORLD,
           MPI_STATUS_IGNORE);
  return message;
}

void MpiCommunicator::send(int to, Tag tag, const std::string& text) {
  post(to, static_cast<int>(tag), text);
}

std::optional<Communicator::Message> MpiCommunicator::receive(Tag tag, double seconds) {
  std::optional<Message> message;
  const Stopwatch waited;
  wait_until([&] {
    message = take(static_cast<int>(tag));
    return message || waited.seconds() >= seconds;
  });
  return message;
}

std::vector<std::string> MpiCommunicator::exchange(const std::string& text) {
  const auto complete = [this](const std::function<void(MPI_Request*)>& start) {
    MPI_Request request = MPI_REQUEST_NULL;
    {
      const std::scoped_lock lock(mutex_);
      start(&request);
    }
    wait_until([&] { return has_ended(request); });
  };
  const auto length = static_cast<int>(text.size());
  std::vector<int> lengths(size());
  complete([&](MPI_Request* request) {
    MPI_Iallgather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, MPI_COMM_WORLD, request);
  });
  std::vector<int> starts(size());
  std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), 0);
  std::string all(starts.back() + lengths.back(), '\0');
  complete([&](MPI_Request* request) {
    MPI_Iallgatherv(text.data(), length, MPI_CHAR, all.data(), lengths.data(), starts.data(),
                    MPI_CHAR, MPI_COMM_WORLD, request);
  });

  std::vector<std::string> texts(size());
  for (int other = 0; other < size(); ++other)
    texts[other] = all.substr(starts[other], lengths[other]);
  return texts;
}

int MpiCommunicator::finish(int status, const std::string& cause) {
  if (status == 0 || size() == 1) {
    wait_until([&] { return sending_.empty(); });
    watcher_ = {};
    MPI_Finalize();
    return ProgramCommunicator::finish(status, cause);
  }
  // Bad input fails on every rank, so only rank 0 prints, and only the first failure it hears of.
  const std::string named = fmt::format("rank {} on {}: {}", rank(), position_.host, cause);
  std::fflush(stdout);
  if (rank() != 0) {
    post(0, failure_tag, static_cast<char>(status) + named);
    wait_until([end = std::chrono::steady_clock::now() + patience_with_rank_0] {
      return std::chrono::steady_clock::now() > end;
    });
  }
  const std::scoped_lock lock(mutex_);
  abort(status, named);
}

void MpiCommunicator::watch_for_failures(const std::stop_token& stop) {
  const pid_t launcher = getppid();
  while (!stop.stop_requested()) {
    std::this_thread::sleep_for(between_watches);
    // Ranks whose launcher was killed get no signal: MPI soon ends them from within.
    if (getppid() != launcher) remove_shared_drafts();
    const std::scoped_lock lock(mutex_);
    if (const std::optional<Message> message = take(failure_tag))
      abort(message->text.at(0), message->text.substr(1));
  }
}

void MpiCommunicator::abort(int status, const std::string& cause) {
  remove_shared_drafts();
  MPI_Abort(MPI_COMM_WORLD, ProgramCommunicator::finish(status, cause));
  std::_Exit(status);  // The standard does not promise that MPI_Abort ends this process.
}

}  // namespace tilewright
