#include "tuner/worker/worker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "tilewright/error.hpp"

namespace tilewright {
namespace {

using Kind = Failure::Kind;

bool needs_loaded_problem(Action action) {
  return action != Action::compile && action != Action::load && action != Action::check_at &&
         action != Action::free_bytes;
}

}  // namespace

Worker::Worker(WorkerOptions options, DeviceInfo device)
    : options_(std::move(options)), device_(std::move(device)) {}

void Worker::start(TrialRequest request) {
  loading_ = needs_loaded_problem(request.action) && loaded_ != request.problem;
  request_ = std::move(request);
  send(loading_ ? TrialRequest{Action::load, request_->problem} : *request_);
}

void Worker::send(const TrialRequest& request) {
  time_limit_ = time_limit(request);
  running_.emplace();
  seconds_before_pause_ = 0;
  try {
    if (!process_) process_.emplace(options_.command);
    process_->channel().send(
        encode(Envelope{request, options_, device_.index, device_.capability}));
  } catch (const Error& error) {
    failure_ = {Kind::killed, error.what()};
  }
}

double Worker::time_limit(const TrialRequest& request) const {
  const double usual = options_.timeout_seconds;
  switch (request.action) {
    case Action::evaluate:
    case Action::predict:
    case Action::trace:
      return usual;
    case Action::check_at:
      // A loop that steps by whole tiles may never end at a ragged size, so the time-out is short.
      return std::min(usual, 30.0) + request.seconds;
    default:
      return (3 * usual + 60) * std::max(1.0, static_cast<double>(request.trials.size()));
  }
}

double Worker::seconds_used() const {
  return seconds_before_pause_ + (running_ ? running_->seconds() : 0);
}

std::optional<TrialResult> Worker::receive() {
  if (failure_) return TrialResult{.failure = std::exchange(failure_, {})};
  if (!process_->channel().wait(0)) {
    if (seconds_used() < time_limit_) return std::nullopt;
    end_process();
    return TrialResult{
        .failure = Failure{Kind::timed_out, fmt::format("no result within the --timeout of {} s",
                                                        options_.timeout_seconds)}};
  }
  if (const std::optional<std::string> line = process_->channel().receive()) {
    TrialResult result = decode_result(*line);
    // At another size the kernel may have faulted in a way that has not shown yet.
    if (result.failure || request_->action == Action::check_at) end_process();
    return result;
  }
  const ChildProcess::Ending ending = end_process();
  return TrialResult{.failure = Failure{ending.from_outside ? Kind::killed : Kind::other,
                                        "the worker " + ending.how}};
}

std::optional<TrialResult> Worker::poll() {
  std::optional<TrialResult> result = busy() ? receive() : std::nullopt;
  if (!result) return std::nullopt;
  result->action = loading_ ? Action::load : request_->action;
  if (result->action == Action::load && !result->failure) loaded_ = request_->problem;
  if (std::exchange(loading_, false) && !result->failure) {
    send(*request_);
    return std::nullopt;
  }
  result->build_id = request_->build_id;
  result->seconds = seconds_used();
  if (result->failure) {
    const Status status =
        result->action == Action::compile ? Status::compile_failed : Status::failed;
    for (const Trial& trial : request_->trials)
      result->evaluations.push_back(result->failure->verdict(trial.config, status));
  }
  request_.reset();
  resume();  // It may have replied just before it was paused.
  return result;
}

void Worker::wait_for_any(const std::vector<Worker*>& workers, double seconds) {
  std::vector<const Channel*> channels;
  for (Worker* const worker : workers) {
    if (!worker->busy()) continue;
    if (worker->failure_) return;
    channels.push_back(&worker->process_->channel());
    if (worker->running_) seconds = std::min(seconds, worker->time_limit_ - worker->seconds_used());
  }
  Channel::wait_for_any(channels, seconds);
}

TrialResult Worker::run(TrialRequest request) {
  start(std::move(request));
  while (true) {
    wait_for_any({this}, INFINITY);
    if (std::optional<TrialResult> result = poll()) return std::move(*result);
  }
}

TrialResult Worker::require(TrialRequest request) {
  TrialResult result = run(std::move(request));
  if (result.failure) result.failure->rethrow();
  return result;
}

void Worker::cancel() {
  if (!busy() || failure_) return;
  end_process();
  failure_ = {Kind::killed, "the tuner no longer needed it"};
}

void Worker::stop() {
  if (busy()) return;
  process_.reset();
  loaded_.reset();
}

void Worker::pause() {
  if (!busy() || !process_ || !running_) return;
  process_->pause();
  seconds_before_pause_ = seconds_used();
  running_.reset();
}

void Worker::resume() {
  if (!process_ || running_) return;
  process_->resume();
  running_.emplace();
}

ChildProcess::Ending Worker::end_process() {
  const ChildProcess::Ending ending = process_->end();
  process_.reset();
  loaded_.reset();
  return ending;
}

}  // namespace tilewright
