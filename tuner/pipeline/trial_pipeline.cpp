#include "tuner/pipeline/trial_pipeline.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "device/gpu_kernel.hpp"
#include "io/hash.hpp"
#include "runtime/store/entry_json.hpp"

namespace tilewright {

TrialPipeline::TrialPipeline(Setting setting, Scheduler& scheduler, History& history)
    : setting_(std::move(setting)), scheduler_(scheduler), history_(history) {
  scheduler_.runner.submit(scheduler_.trials.leader(), {Action::load, setting_.limited});
}

void TrialPipeline::submit(const Config& config, Action action) {
  ++pending_;
  if (const std::optional<Evaluation> failure = unlaunchable(config))
    return finished_.push_back({*failure});
  const Item item = {config, action};
  const std::optional<std::string> id = setting_.operation.build_id(setting_.limited, config);
  if (!id) {
    ++enqueued_;
    ready_.push_back(item);
  } else if (const TrialResult* const built = scheduler_.builds.find(*id)) {
    enqueue(item, *built);
  } else {
    building_.try_emplace(*id, Building{setting_.clock()}).first->second.items.push_back(item);
    scheduler_.builds.submit({.action = Action::compile,
                              .problem = setting_.limited,
                              .trials = {Trial::of(setting_.operation, config)},
                              .build_id = *id});
  }
}

// The limits that depend on the code, such as its registers, are checked when the worker loads it.
std::optional<Evaluation> TrialPipeline::unlaunchable(const Config& config) const try {
  if (const auto launch = setting_.operation.dimensions(setting_.limited, config))
    require_launchable(*launch, setting_.device);
  return std::nullopt;
} catch (const InputError& error) {
  return Evaluation{.config = config, .status = Status::failed, .reason = error.what()};
}

void TrialPipeline::remember(const Evaluation& evaluation) {
  if (evaluation.code_id.empty()) return;
  // Duplicates have the same code, so a rejection of one of them applies to all.
  const auto [known, is_new] = originals_.emplace(evaluation.code_id, evaluation);
  if (!is_new && evaluation.rejected()) known->second = evaluation;
}

void TrialPipeline::finish_build(const TrialResult& result) {
  history_.compiler_seconds += result.seconds;
  if (!scheduler_.builds.finish(result) || !building_.contains(result.build_id)) return;
  std::vector<Item> items = std::move(building_.extract(result.build_id).mapped().items);
  build_seconds_ += items.front().built.build_seconds = result.seconds;
  for (Item& item : items) enqueue(std::move(item), result);
}

void TrialPipeline::enqueue(Item item, const TrialResult& build) {
  ++enqueued_;
  Evaluation& built = item.built;
  if (Evaluation failure = build.evaluations.at(0); !failure.ok()) {
    failure.config = item.config;
    failure.build_seconds = built.build_seconds;
    return finished_.push_back({failure});
  }
  const Build& code = build.build.value();
  item.builder = build.rank;
  built.registers = code.registers;
  built.spill_bytes = code.spill_bytes;
  // A built-in may launch several kernels, so only a user's code gets an occupancy and a `code_id`.
  if (!setting_.limited.is_users()) return ready_.push_back(std::move(item));

  const std::optional<Dimensions> launch =
      setting_.operation.dimensions(setting_.limited, item.config);
  if (launch && !multiprocessor_) multiprocessor_ = Multiprocessor::of(setting_.device);
  if (launch && multiprocessor_ && built.registers > 0) {
    if (const std::optional<Occupancy> occupancy =
            occupancy_of(*multiprocessor_, *launch, built.registers, code.shared_bytes)) {
      built.metrics[metric::occupancy] = occupancy->fraction;
      built.occupancy_limit = occupancy->limit;
    }
  }
  if (code.code_hash.empty()) return ready_.push_back(std::move(item));

  Hash id;
  id.add(code.code_hash).add(launch ? one_line(json_of(*launch)) : "");
  // On host data, the same code and launch may still be cut into other slabs.
  if (setting_.limited.streamed()) id.add(format_values(item.config));
  built.code_id = id.hex();
  if (originals_.contains(built.code_id)) return finish_duplicate(item, originals_[built.code_id]);
  const auto [others, is_first] = duplicates_.try_emplace(built.code_id);
  if (is_first) {
    ready_.push_back(std::move(item));
  } else {
    others->second.push_back(std::move(item));
  }
}

void TrialPipeline::finish_duplicate(const Item& item, Evaluation original) {
  original.config = item.config;
  original.duplicate = true;
  original.build_seconds = item.built.build_seconds;
  finished_.push_back({std::move(original)});
}

void TrialPipeline::start_trials() {
  for (; loaded_ && !ready_.empty() && scheduler_.trials.can_submit(); ready_.pop_front()) {
    const Item& item = running_.emplace(ready_.front().config, ready_.front()).first->second;
    scheduler_.trials.submit({item.action,
                              setting_.limited,
                              {Trial::of(setting_.operation, item.config)},
                              prune_above_ms},
                             item.builder);
  }
  if (needs_quiet_host()) scheduler_.builds.keep_quiet(scheduler_.trials.busy_hosts());
}

void TrialPipeline::finish_trial(const TrialResult& result) {
  if (result.rank == scheduler_.trials.leader()) history_.measuring_seconds += result.seconds;
  const bool accepted = scheduler_.trials.finish(result);
  if (needs_quiet_host()) scheduler_.builds.keep_quiet(scheduler_.trials.busy_hosts());
  if (!accepted) return;
  ++trials_;
  trial_seconds_ += result.seconds;

  Evaluation evaluation = result.evaluations.at(0);
  const Evaluation built = running_.extract(evaluation.config).mapped().built;
  evaluation.keep_build_of(built);
  evaluation.build_seconds = built.build_seconds;
  finished_.push_back({evaluation, result.rank, result.seconds});
  if (built.code_id.empty()) return;
  if (!evaluation.interrupted()) remember(evaluation);
  for (const Item& item : duplicates_[built.code_id]) finish_duplicate(item, evaluation);
  duplicates_.erase(built.code_id);
}

void TrialPipeline::take(const TrialResult& result) {
  if (result.action == Action::compile) return finish_build(result);
  if (loaded_) return finish_trial(result);
  loaded_ = result;
  history_.setup_seconds = setting_.clock();

  if (result.failure) throw LoadFailure(*result.failure);
}

std::vector<TrialPipeline::Finished> TrialPipeline::advance(double seconds) {
  if (finished_.empty()) {
    scheduler_.builds.work_ahead();
    start_trials();
    if (const std::optional<TrialResult> result = scheduler_.runner.collect(seconds)) take(*result);
  }

  pending_ -= finished_.size();
  return std::exchange(finished_, {});
}

bool TrialPipeline::has_room() const {
  if (scheduler_.builds.has_room()) return true;
  // While compilers are paused for one device, another may still run what needs no new build.
  return !running_.empty() && needs_quiet_host() && ready_.empty() &&
         scheduler_.trials.can_submit() && building_.size() < 2 * scheduler_.builds.compilers();
}

// By Little's law, a stage holds its throughput times its latency. Twice that allows for variance.
double TrialPipeline::useful_depth() const {
  const auto devices = static_cast<double>(scheduler_.trials.devices());
  if (build_seconds_ == 0 && building_.empty()) return devices;
  if (build_seconds_ == 0 || trial_seconds_ == 0) return INFINITY;
  return devices * (1 + 2 * (build_seconds_ / enqueued_) / mean_trial_seconds());
}

std::vector<std::pair<Config, double>> TrialPipeline::build_ages() const {
  std::vector<std::pair<Config, double>> ages;
  if (needs_quiet_host()) return ages;  // The ages would include the compilers' pauses.
  for (const auto& [id, build] : building_)
    ages.emplace_back(build.items.front().config, setting_.clock() - build.since);
  return ages;
}

std::vector<Config> TrialPipeline::abandon_build(const Config& config) {
  const std::string id = setting_.operation.build_id(setting_.limited, config).value();
  scheduler_.builds.cancel(id);
  std::vector<Config> configs;
  for (const Item& item : building_.at(id).items) configs.push_back(item.config);
  building_.erase(id);
  pending_ -= configs.size();
  while (scheduler_.builds.cancelling()) take(scheduler_.runner.collect(INFINITY).value());
  return configs;
}

void TrialPipeline::drain() {
  pending_ -= ready_.size();
  for (const auto& [id, build] : building_) {
    scheduler_.builds.cancel(id);
    pending_ -= build.items.size();
  }
  building_.clear();
  for (const Item& item : ready_) {
    pending_ -= duplicates_[item.built.code_id].size();
    duplicates_.erase(item.built.code_id);
  }
  ready_.clear();
}

std::vector<TrialPipeline::Finished> TrialPipeline::cancel() {
  drain();
  scheduler_.trials.cancel();
  while (scheduler_.trials.busy() || scheduler_.builds.cancelling())
    take(scheduler_.runner.collect(INFINITY).value());
  pending_ = 0;
  std::erase_if(finished_, [](const Finished& one) { return !one.rank; });
  return std::exchange(finished_, {});
}

}  // namespace tilewright
