#pragma once

#include "io/process.hpp"
#include "io/stopwatch.hpp"
#include "tuner/worker/protocol.hpp"

namespace tilewright {

class Server;

/// The tuner's end of a worker process, which serves one request at a time. The process starts at
/// the first request, and is replaced after any that fails, since a faulting kernel leaves its CUDA
/// context unusable. For an operation that is served `in_process`, `start` does the work itself.
class Worker {
 public:
  Worker(WorkerOptions options, DeviceInfo device);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  /// Returns at once. The worker must not be busy.
  void start(TrialRequest request);
  /// Whether it has a request whose result has not been taken.
  bool busy() const { return request_.has_value(); }
  /// Takes the result, if the request has ended or timed out. A crash or a hang is a `failure` in
  /// it, and also the evaluation of each of the request's trials.
  std::optional<TrialResult> poll();
  /// Waits until one of these may have a result, or the time is up.
  static void wait_for_any(const std::vector<Worker*>& workers, double seconds);

  /// Serves a request to its end.
  TrialResult run(TrialRequest request);
  /// The same, but it throws the failure.
  TrialResult require(TrialRequest request);

  /// Kills the process if it is busy. The request then ends as `killed`.
  void cancel();
  /// Ends an idle process, and so frees its memory.
  void stop();
  /// The time of a pause does not count towards the time-out.
  void pause();
  void resume();

 private:
  void send(const TrialRequest& request);
  double time_limit(const TrialRequest& request) const;
  double seconds_used() const;
  void fail(Failure::Kind kind, std::string message);
  std::optional<TrialResult> receive();
  ChildProcess::Ending end_process();

  WorkerOptions options_;
  DeviceInfo device_;
  std::optional<ChildProcess> process_;
  std::unique_ptr<Server> in_process_;
  std::optional<Problem> loaded_;

  std::optional<TrialRequest> request_;
  /// Starting CUDA and making the inputs is a request of its own, before `request_`, because it
  /// must not count against a configuration's time-out.
  bool loading_ = false;
  std::optional<TrialResult> known_;  ///< A result that does not come from the process.
  double time_limit_ = 0;
  std::optional<Stopwatch> running_;  ///< Since the request was sent or resumed. None in a pause.
  double seconds_before_pause_ = 0;
};

}  // namespace tilewright
