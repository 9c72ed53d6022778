#include "tuner/replay/simulation.hpp"

#include <algorithm>

#include "tuner/measure/workload.hpp"
#include "tuner/search_loop.hpp"

namespace tilewright {
namespace {

constexpr int runs_in_a_trial = 4;

/// Stands for the kernel that was recorded. Each of its configurations has a build of its own.
class RecordedOperation final : public Operation {
 public:
  std::string name() const override { return "recorded"; }
  std::optional<std::string> build_id(const Problem&, const Config& config) const override {
    return to_string(config);
  }

  // The search loop needs none of the rest.
  Problem complete(Problem problem, const DeviceInfo&) const override { return problem; }
  std::vector<Space> spaces(const Problem&, const DeviceInfo&) const override { return {}; }
  std::size_t peak_bytes(const Problem&, const Config&) const override { return 0; }
  std::optional<KernelSource> kernel(const Problem&, const Config&) const override { return {}; }
  std::string source_hash(const Config&) const override { return {}; }
  double distance(const Problem&, const Problem&) const override { return 0; }
  Work work(const Problem&) const override { return {}; }
  std::string ceiling_name(const Problem&, const DeviceInfo&) const override { return {}; }
  std::unique_ptr<Workload> workload(const Problem&, Device&) const override { return nullptr; }
};

/// A discrete-event simulation: each request's result is due at a known second, and collecting it
/// moves the clock there.
class SimulatedRunner final : public Runner {
 public:
  explicit SimulatedRunner(const Replay& replay) : replay_(replay) {}

  double now() const { return now_; }

  void submit(int /*rank*/, const TrialRequest& request) override {
    if (request.action == Action::cancel_build || request.action == Action::cancel_trial)
      return cancel(request.build_id);
    TrialResult result = {.action = request.action, .build_id = request.build_id};
    if (request.action != Action::load) {
      const Evaluation& recorded = replay_.recorded(request.trials.at(0).config);
      const bool builds = request.action == Action::compile;
      const bool has_result = !builds || recorded.status == Status::compile_failed;
      result.evaluations = {has_result ? recorded : Evaluation{recorded.config}};
      result.build.emplace();
      result.seconds =
          builds ? recorded.build_seconds : runs_in_a_trial * recorded.timing.median_ms / 1e3;
    }
    due_.emplace(now_ + result.seconds, result);
  }

  std::optional<TrialResult> collect(double seconds) override {
    if (due_.empty() || due_.begin()->first > now_ + seconds) {
      now_ += seconds;
      return std::nullopt;
    }
    now_ = due_.begin()->first;
    return std::move(due_.extract(due_.begin()).mapped());
  }

 private:
  /// A trial has no build id.
  void cancel(const std::string& build_id) {
    const auto found =
        std::ranges::find(due_, build_id, [](const auto& one) { return one.second.build_id; });
    auto node = due_.extract(found);
    node.mapped().seconds -= node.key() - now_;
    node.mapped().evaluations.at(0).status = Status::killed;
    node.key() = now_;
    due_.insert(std::move(node));
  }

  const Replay& replay_;
  double now_ = 0;
  std::multimap<double, TrialResult> due_;
};

}  // namespace

Outcome simulate(const Replay& replay, SearchOptions search, int compilers) {
  search.has_default = false;
  const RecordedOperation operation;
  const DeviceInfo gpu = assumed_gpu();
  const Problem problem = {operation.name()};
  Journal journal;
  TrialCache cache(journal, operation, problem, problem, gpu, {});
  SimulatedRunner runner(replay);
  Scheduler scheduler(runner, {RankInfo()}, compilers);
  Outcome outcome = {.problem = problem};
  SearchLoop({operation, problem, gpu, [&] { return runner.now(); }}, search, scheduler, cache,
             outcome)
      .run(
          replay.domain(), [](const Outcome&) {}, [] { return 0.0; });
  return outcome;
}

}  // namespace tilewright
