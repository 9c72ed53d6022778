#include "tuner/store_update.hpp"

#include <algorithm>

#include "runtime/store/lookup.hpp"
#include "runtime/store/other_sizes.hpp"

namespace tilewright {

std::optional<Entry> StoreUpdate::update(std::vector<Entry>& entries,
                                         const Journal& journal) const {
  const auto old = std::ranges::find_if(entries, [&](const Entry& entry) {
    return entry.problem == outcome_.problem && operation_.owns(entry);
  });
  std::optional<Entry> unbeaten;
  if (old == entries.end()) {
    if (outcome_.best) entries.push_back(winner());
  } else if (outcome_.best) {
    const Entry fresh = winner();
    if (stays(*old, fresh)) unbeaten = *old;
    *old = merge(*old, fresh);
  } else if (is_disproved(*old)) {
    entries.erase(old);
  } else {
    old->reused = true;
  }
  if (limited_.is_users()) update_relatives(entries, journal);
  return unbeaten;
}

Entry StoreUpdate::entry_for(const Evaluation& evaluation) const {
  const std::optional<Evaluation>& ragged = outcome_.at_ragged_sizes;
  Metrics metrics = evaluation.metrics;
  if (limited_.is_users()) {  // A report cannot ask the operation, whose files it does not have.
    const Work work = operation_.work(limited_);
    if (work.bytes > 0) metrics[metric::bytes] = work.bytes;
    if (work.flops > 0) metrics[metric::flops] = work.flops;
  }
  const DryRun run = operation_.dry_run(outcome_.problem, evaluation.config);
  return {.problem = outcome_.problem,
          .config = evaluation.config,
          .timing = evaluation.timing,
          .peak_bytes = evaluation.peak_bytes,
          .ceiling = outcome_.ceiling,
          .source_hash = operation_.source_hash(evaluation.config),
          .toolchain = device_.toolchain(),
          .cache = outcome_.cache,
          .conditions = evaluation.conditions,
          .dimensions = operation_.dimensions(limited_, evaluation.config),
          .macros = operation_.other_macros(evaluation.config),
          .reference = outcome_.reference,
          .fingerprint =
              run.launches ? std::optional(Fingerprint::of(run, device_.capability)) : std::nullopt,
          .metrics = metrics,
          .kernel = operation_.record(),
          .ragged = ragged && ragged->status == Status::verified,
          .kernels = evaluation.kernels};
}

Entry StoreUpdate::winner() const {
  Entry entry = entry_for(*outcome_.best);
  entry.reused = !outcome_.timed_anew;
  if (outcome_.fails_at_twice_the_size) entry.wrong_at = {twice(outcome_.problem.shape)};
  entry.default_rejected =
      entry.kernel && std::ranges::any_of(outcome_.evaluations, [&](const Evaluation& one) {
        return one.config == entry.kernel->default_config && one.rejected();
      });
  if (outcome_.best_native) entry.own = {entry_for(*outcome_.best_native)};
  return entry;
}

const Evaluation* StoreUpdate::evaluation_of(const Entry& old) const {
  const auto found = std::ranges::find(outcome_.evaluations, old.config, &Evaluation::config);
  return found == outcome_.evaluations.end() ? nullptr : &*found;
}

// A narrow search must not replace the winner of a wider one, unless it has timed that winner too.
bool StoreUpdate::stays(const Entry& old, const Entry& fresh) const {
  const Evaluation* const again = evaluation_of(old);
  if (fresh.reference == no_reference && old.reference != no_reference)
    return again == nullptr || !again->rejected();
  const bool same_check =
      !fresh.kernel || (old.kernel && old.kernel->inputs_hash == fresh.kernel->inputs_hash);
  const auto cost = [&](const Entry& one) {
    return Evaluation{.timing = one.timing, .metrics = one.metrics}.cost(limited_.objective);
  };
  return again == nullptr && cost(old) < cost(fresh) && same_check && old.cache == fresh.cache &&
         admitted(operation_.spaces(limited_, device_), old.config) &&
         !is_stale(old, operation_, device_);
}

// If the winner is another library's kernel, the entry also keeps the fastest native configuration
// that either entry had.
Entry StoreUpdate::merge(const Entry& old, const Entry& fresh) const {
  Entry standing = fresh;
  if (stays(old, fresh)) {
    standing = old;
    standing.reused = true;
  }
  if (!is_vendor_library(standing)) return standing;
  const auto ours = [&](const Entry& one) {
    return is_vendor_library(one) ? one.own : std::vector{one};
  };
  const std::vector<Entry> before = ours(old);
  standing.own = ours(fresh);
  if (!before.empty() && !is_disproved(before[0]) &&
      (standing.own.empty() || stays(before[0], standing.own[0])))
    standing.own = before;
  return standing;
}

bool StoreUpdate::is_disproved(const Entry& old) const {
  if (outcome_.refusal && outcome_.refusal->cause == Refusal::Cause::unsound_check) {
    // The old entry may have passed a stricter check than this run's.
    return old.kernel ? old.kernel->inputs_hash == operation_.inputs_hash()
                      : old.reference == outcome_.reference;
  }
  const Evaluation* const again = evaluation_of(old);
  return again != nullptr && again->rejected();
}

// Earlier versions of a kernel keep their entries, in case the edit is reverted.
void StoreUpdate::update_relatives(std::vector<Entry>& entries, const Journal& journal) const {
  const std::string lineage = operation_.record().value().lineage;
  for (Entry& entry : entries) {
    if (!entry.problem.is_users() || entry.problem.op != limited_.op) continue;
    if (!operation_.owns(entry)) {
      if (entry.kernel ? entry.kernel->lineage == lineage : entry.problem == outcome_.problem)
        entry.superseded = true;
      continue;
    }
    entry.superseded = false;
    for (const Shape& size : journal.rejected_at(entry.config, entry.source_hash)) {
      if (size != entry.problem.shape && std::ranges::count(entry.wrong_at, size) == 0)
        entry.wrong_at.push_back(size);
    }
  }
}

}  // namespace tilewright
