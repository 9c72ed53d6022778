#include "tuner/worker/worker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "io/interrupt.hpp"
#include "tilewright/error.hpp"
#include "tuner/worker/serve.hpp"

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

Worker::~Worker() { cancel(); }

void Worker::start(TrialRequest request) {
  loading_ = needs_loaded_problem(request.action) && loaded_ != request.problem;
  request_ = std::move(request);
  send(loading_ ? TrialRequest{Action::load, request_->problem} : *request_);
}

void Worker::send(const TrialRequest& request) {
  time_limit_ = time_limit(request);
  running_.emplace();
  seconds_before_pause_ = 0;
  const Envelope envelope = {request, options_, device_.index, device_.capability};
  if (options_.in_process != nullptr) {
    if (!in_process_) in_process_ = std::make_unique<Server>(Operations{options_.in_process});
    known_ = in_process_->answer(envelope);
    if (known_->failure) {
      in_process_.reset();
      loaded_.reset();
    }
    return;
  }
  try {
    if (!process_) process_.emplace(options_.command);
    process_->channel().send(encode(envelope));
  } catch (const Error& error) {
    fail(Kind::killed, error.what());
  }
}

void Worker::fail(Kind kind, std::string message) {
  known_.emplace().failure = {kind, std::move(message)};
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
  if (known_) return std::exchange(known_, {});
  if (!process_->channel().wait(0)) {
    if (seconds_used() < time_limit_) return std::nullopt;
    end_process();
    fail(Kind::timed_out,
         request_->action == Action::check_at
             ? fmt::format("no result within {:.0f} s", time_limit_)
             : fmt::format("no result within the --timeout of {} s", options_.timeout_seconds));
  } else if (const std::optional<std::string> line = process_->channel().receive()) {
    known_ = decode_result(*line);
    // At another size the kernel may have faulted in a way that has not shown yet.
    if (known_->failure || request_->action == Action::check_at) end_process();
  } else {
    const ChildProcess::Ending ending = end_process();
    fail(ending.from_outside ? Kind::killed : Kind::other, "the worker " + ending.how);
  }
  return std::exchange(known_, {});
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
    Status status = result->action == Action::compile ? Status::compile_failed : Status::failed;
    if (result->action == Action::load) status = Status::killed;  // No configuration is to blame.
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
    if (worker->known_) return;
    channels.push_back(&worker->process_->channel());
    if (worker->running_) seconds = std::min(seconds, worker->time_limit_ - worker->seconds_used());
  }
  Channel::wait_for_any(channels, seconds);
}

TrialResult Worker::run(TrialRequest request) {
  constexpr double seconds_between_checks = 0.25;
  start(std::move(request));
  while (true) {
    check_for_interrupt();
    wait_for_any({this}, seconds_between_checks);
    if (std::optional<TrialResult> result = poll()) return std::move(*result);
  }
}

TrialResult Worker::require(TrialRequest request) {
  TrialResult result = run(std::move(request));
  if (result.failure) result.failure->rethrow();
  return result;
}

void Worker::cancel() {
  if (!busy() || known_) return;
  end_process();
  fail(Kind::killed, "the tuner no longer needed it");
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
  // There is none if an interrupt has cut short a request that was served in this process.
  if (!process_) return {};
  const ChildProcess::Ending ending = process_->end();
  process_.reset();
  loaded_.reset();
  return ending;
}

}  // namespace tilewright
