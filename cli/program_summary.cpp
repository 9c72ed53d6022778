#include "cli/program_summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "cli/table.hpp"
#include "user/program/operation.hpp"

namespace tilewright {
namespace {

constexpr double least_gain = 1.01;  // The baseline has only two runs, so less may be noise.
constexpr std::size_t most_leaders = 10;
constexpr std::size_t most_letters = 100;  // The name of a CUB kernel can fill a screen.

std::string speed_up(const Outcome& outcome, const Evaluation& one) {
  if (outcome.ceiling.time_ms == 0) return "-";
  return fmt::format("{:.2f}x", outcome.ceiling.time_ms / one.cost_ms());
}

void print_leaders(const Outcome& outcome) {
  std::vector<Evaluation> sorted = outcome.evaluations;
  std::ranges::stable_sort(sorted, {}, &Evaluation::cost_ms);
  std::vector<Row> rows = {{"one run", "speed-up", "configuration"}};
  for (const Evaluation& one : sorted) {
    if (one.ok() && rows.size() <= most_leaders)
      rows.push_back(
          {format_milliseconds(one.cost_ms()), speed_up(outcome, one), format_values(one.config)});
  }
  fmt::print("\nThe fastest of {} evaluations, by {} search. {}.\n", sorted.size(),
             to_string(outcome.strategy),
             outcome.reference == exit_as_reference
                 ? "No output was compared: the program's exit status was trusted"
                 : "Copies to the host were compared with the baseline's");
  if (rows.size() > 1) print_table(rows, "  ");
}

}  // namespace

void print_program_summary(const Outcome& outcome) {
  const bool has_parameters =
      !outcome.evaluations.empty() && !outcome.evaluations[0].config.values.empty();
  if (has_parameters) print_leaders(outcome);
  print_failures(outcome.evaluations);
  if (!outcome.best) return;
  fmt::print("\nKernels of {}, with the cache as the program leaves it\n",
             to_string(outcome.best->config));
  print_kernels(outcome.best->kernels);
  if (!has_parameters || outcome.ceiling.time_ms == 0) return;
  const double baseline_ms = outcome.ceiling.time_ms;
  fmt::print("\nAs it stands, the program's kernels take {}. {}\n",
             format_milliseconds(baseline_ms),
             outcome.best->timing.high_ms * least_gain < baseline_ms
                 ? fmt::format("The winner is {} as fast: `tilewright export --format patch` gives "
                               "its diff.",
                               speed_up(outcome, *outcome.best))
                 : "No configuration is clearly faster.");
}

void print_kernels(const std::vector<KernelStats>& kernels) {
  std::vector<Row> rows = {{"launches", "time", "each", "registers", "shared", "counts", "kernel"}};
  for (const KernelStats& kernel : kernels) {
    rows.push_back(
        {std::to_string(kernel.launches), format_milliseconds(kernel.time_ms),
         format_milliseconds(kernel.time_ms / static_cast<double>(kernel.launches)),
         std::to_string(kernel.registers), format_bytes(kernel.shared_bytes),
         kernel.in_objective ? "yes" : "no",
         kernel.name.substr(0, most_letters) + (kernel.name.size() > most_letters ? "..." : "")});
  }
  print_table(rows, "  ");
}

void print_failures(const std::vector<Evaluation>& evaluations) {
  std::map<std::string, std::vector<const Evaluation*>> by_status;
  for (const Evaluation& one : evaluations) {
    if (!one.ok()) by_status[to_string(one.status)].push_back(&one);
  }
  for (const auto& [status, group] : by_status) {
    fmt::print("  {} ended as {}, such as {}: {}\n", group.size(), status,
               format_values(group[0]->config), group[0]->reason);
  }
}

}  // namespace tilewright
