// Configurations go in, and evaluations come out, in whichever order they finish:
//
//     submit -> building -> ready -> running -> finished
//
// The compilers and the devices work at the same time, so neither waits while the other has a
// queue.
#pragma once

#include <deque>
#include <map>

#include "device/occupancy.hpp"
#include "tuner/history.hpp"
#include "tuner/pipeline/scheduler.hpp"

namespace tilewright {

class TrialPipeline {
 public:
  struct Setting {
    const Operation& operation;
    const Problem& limited;
    const DeviceInfo& device;
    Clock clock;
  };

  struct Finished {
    Evaluation evaluation;
    std::optional<int> rank{};  ///< The rank that ran it, if it had to be run.
    double seconds = 0;         ///< How long that took.
  };

  /// The leader's worker starts to load the problem, and no trial runs before that is done. The
  /// references must outlive the pipeline.
  TrialPipeline(Setting setting, Scheduler& scheduler, History& history);

  /// `action` is `evaluate` or `predict`.
  void submit(const Config& config, Action action);
  /// Takes note of an earlier run's result, so that its duplicates need not be run.
  void remember(const Evaluation& evaluation);
  /// Starts ready trials on idle devices. If a measurement needs a quiet host, `advance` starts
  /// them instead, because the search model may still run on the host before that.
  void feed_devices() {
    if (!needs_quiet_host()) start_trials();
  }
  /// Starts what can start, and then waits up to that long for something to end. Throws
  /// LoadFailure.
  std::vector<Finished> advance(double seconds);

  const Setting& setting() const { return setting_; }
  /// The result of loading the problem, once that is done.
  const std::optional<TrialResult>& loaded() const { return loaded_; }
  std::size_t pending() const { return pending_; }
  /// Whether every compiler that was killed is gone.
  bool idle() const { return !scheduler_.builds.cancelling(); }
  double mean_trial_seconds() const { return trials_ == 0 ? 0 : trial_seconds_ / trials_; }
  /// Whether one more configuration would give work to a compiler or a device that has none.
  bool has_room() const;
  /// How many configurations must be pending to keep the devices busy, by the times so far.
  double useful_depth() const;

  /// A configuration for each build that is under way, with the seconds since it was submitted.
  std::vector<std::pair<Config, double>> build_ages() const;
  /// Gives up that configuration's build. Returns all that were waiting for it.
  std::vector<Config> abandon_build(const Config& config);
  /// Gives up all that is not running yet, and kills the compilers.
  void drain();
  /// Gives up everything, and returns when the compilers and the devices have stopped. The result
  /// has the trials that were running.
  std::vector<Finished> cancel();

  double prune_above_ms = StoppingRule().prune_above_ms;

 private:
  struct Item {
    Config config;
    Action action;
    Evaluation built{};  ///< What is known from its build.
    std::optional<int> builder{};
  };

  struct Building {
    double since = 0;
    std::vector<Item> items{};
  };

  /// Whether busy compilers would disturb a measurement, because the host takes part in it.
  bool needs_quiet_host() const { return setting_.limited.streamed() || !setting_.device.is_gpu(); }
  std::optional<Evaluation> unlaunchable(const Config& config) const;
  void finish_build(const TrialResult& result);
  void enqueue(Item item, const TrialResult& build);
  void start_trials();
  void finish_trial(const TrialResult& result);
  void finish_duplicate(const Item& item, Evaluation original);
  void take(const TrialResult& result);

  Setting setting_;
  Scheduler& scheduler_;
  History& history_;
  std::optional<Multiprocessor> multiprocessor_;
  std::optional<TrialResult> loaded_;

  std::size_t pending_ = 0;
  std::map<std::string, Building> building_;  ///< By build id.
  std::deque<Item> ready_;
  std::map<Config, Item> running_;
  std::vector<Finished> finished_;

  /// By `code_id`: the results so far, and the duplicates of those that are ready or running.
  std::map<std::string, Evaluation> originals_;
  std::map<std::string, std::vector<Item>> duplicates_;

  double build_seconds_ = 0;
  double trial_seconds_ = 0;
  int enqueued_ = 0;
  int trials_ = 0;
};

/// The leader's worker could not make the problem's inputs or its reference.
struct LoadFailure : std::exception {
  explicit LoadFailure(Failure cause) : failure(std::move(cause)) {}

  Failure failure;
};

}  // namespace tilewright
