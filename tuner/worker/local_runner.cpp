#include "tuner/worker/local_runner.hpp"

#include <algorithm>

namespace tilewright {

void LocalRunner::submit(int /*rank*/, const TrialRequest& request) {
  switch (request.action) {
    case Action::compile: {
      const auto idle = std::ranges::find(compilers_, false, &Worker::busy);
      Worker& compiler =
          idle != compilers_.end() ? *idle : compilers_.emplace_back(options_, device_);
      building_[request.build_id] = &compiler;
      return compiler.start(request);
    }
    case Action::cancel_build:
      if (building_.contains(request.build_id)) building_[request.build_id]->cancel();
      return;
    case Action::cancel_trial:
      return worker_.cancel();
    case Action::pause_builds:
      for (Worker& compiler : compilers_) compiler.pause();
      return;
    case Action::resume_builds:
      for (Worker& compiler : compilers_) compiler.resume();
      return;
    default:
      worker_.start(request);
  }
}

std::optional<TrialResult> LocalRunner::collect(double seconds) {
  std::vector<Worker*> all = {&worker_};  // The device comes first, so that it is fed first.
  for (Worker& compiler : compilers_) all.push_back(&compiler);
  const Stopwatch waited;
  do {
    Worker::wait_for_any(all, seconds - waited.seconds());
    for (Worker* const worker : all) {
      std::optional<TrialResult> result = worker->poll();
      if (!result) continue;
      building_.erase(result->build_id);
      result->rank = rank_;
      return result;
    }
  } while (waited.seconds() < seconds);
  return std::nullopt;
}

void LocalRunner::stop_idle_processes() {
  worker_.stop();
  for (Worker& compiler : compilers_) compiler.stop();
}

}  // namespace tilewright
