#include "cli/user_summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/program_summary.hpp"
#include "cli/table.hpp"

namespace tilewright {
namespace {

constexpr std::size_t most_rows = 10;

std::string occupancy_of(const Evaluation& one) {
  if (!one.metrics.contains(metric::occupancy)) return "-";
  const std::string percent = fmt::format("{:.0f}%", 100 * one.metrics.at(metric::occupancy));
  return one.occupancy_limit.empty() ? percent : percent + " by " + one.occupancy_limit;
}

void print_leaders(const Outcome& outcome) {
  std::vector<Evaluation> sorted = outcome.evaluations;
  std::ranges::stable_sort(sorted, {}, &Evaluation::cost_ms);
  std::vector<Row> rows = {{"in the search", "registers", "spilled", "occupancy", "configuration"}};

  for (const Evaluation& one : sorted) {
    if (!one.ok() || one.duplicate || rows.size() > most_rows) continue;
    rows.push_back({format_milliseconds(one.cost_ms()), std::to_string(one.registers),
                    format_bytes(one.spill_bytes), occupancy_of(one), format_values(one.config)});
  }
  fmt::print("\nThe fastest of {} evaluations, by {} search. {}.\n", sorted.size(),
             to_string(outcome.strategy),
             outcome.reference == no_reference
                 ? "No output was compared, so the result is marked as unchecked"
                 : "Outputs were compared with the " + outcome.reference);
  print_table(rows, "  ");
  if (const auto duplicates = std::ranges::count_if(sorted, &Evaluation::duplicate); duplicates > 0)
    fmt::print("  {} had the same code and launch as another, and took its result.\n", duplicates);
  print_failures(sorted);
}

void print_rates(const Work& work, const Evaluation& winner) {
  std::vector<std::string> facts;
  if (work.bytes > 0)
    facts.push_back(fmt::format("{:.4g} GB/s", work.bytes / winner.cost_ms() / 1e6));
  if (work.flops > 0)
    facts.push_back(fmt::format("{:.3g} TFLOP/s", work.flops / winner.cost_ms() / 1e9));
  if (winner.metrics.contains(metric::occupancy))
    facts.push_back("an occupancy of " + occupancy_of(winner));
  if (!facts.empty()) fmt::print("  The winner reaches {}.\n", fmt::join(facts, ", "));
}

void print_other_sizes(const Outcome& outcome) {
  if (!outcome.at_ragged_sizes) return;
  if (outcome.at_ragged_sizes->status == Status::verified) {
    fmt::print("  The winner passed at ragged sizes too, so it may run at any size.\n");
  } else if (outcome.fails_at_twice_the_size) {
    fmt::print("  The winner may run only at this size, since it fails at twice that.\n");
  } else {
    fmt::print("  The winner may run only at whole multiples of this size: {}.\n",
               outcome.at_ragged_sizes->reason);
  }
}

}  // namespace

void print_user_summary(const SweepTask& task) {
  const Outcome& outcome = task.outcome;
  print_leaders(outcome);
  if (outcome.best) print_rates(task.operation->work(outcome.problem), *outcome.best);
  print_other_sizes(outcome);
}

}  // namespace tilewright
