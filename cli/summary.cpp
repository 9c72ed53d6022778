#include "cli/summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "cli/cpu_rival.hpp"
#include "cli/program_summary.hpp"
#include "cli/table.hpp"
#include "cli/user_summary.hpp"
#include "tuner/measure/finals.hpp"
#include "tuner/report/frontier.hpp"
#include "tuner/report/influence.hpp"

namespace tilewright {
namespace {

/// The least time under each key.
template <class Key>
struct Fastest : std::map<Key, double> {
  void add(const Key& key, const Evaluation& evaluation) {
    double& least = this->try_emplace(key, evaluation.timing.median_ms).first->second;
    least = std::min(least, evaluation.timing.median_ms);
  }
};

std::string rate(const SweepTask& task, double time_ms) {
  const Work work = task.operation->work(task.outcome.problem);
  if (work.bytes == 0) return "-";
  if (work.flops > 0) return fmt::format("{:.3g} TFLOP/s", work.flops / time_ms / 1e9);
  return fmt::format("{:.4g} GB/s", work.bytes / time_ms / 1e6);
}

void print_winners(const std::vector<SweepTask>& tasks) {
  std::vector<Row> rows = {
      {"problem", "time", "95%", "rate", "of ceiling", "gain", "peak memory", "winner"}};
  std::set<std::string_view> caches;
  for (const SweepTask& task : tasks) {
    const Outcome& outcome = task.outcome;
    caches.insert(to_string(outcome.cache));
    if (!outcome.best) continue;
    const double time = outcome.best->timing.median_ms;
    rows.push_back({to_string(outcome.problem), format_milliseconds(time),
                    fmt::format("+-{:.1f}%", 100 * outcome.best->timing.noise()), rate(task, time),
                    outcome.ceiling.time_ms == 0 || outcome.is_program()
                        ? "-"
                        : fmt::format("{:.0f}% of {}", 100 * outcome.ceiling.time_ms / time,
                                      outcome.ceiling.name),
                    outcome.gain() ? fmt::format("{:.2f}x", *outcome.gain()) : "-",
                    format_bytes(outcome.best->peak_bytes), to_string(outcome.best->config)});
  }
  if (rows.size() == 1) return;
  fmt::print("Winners, {} (gain is over the default, and peak memory is beside the operands)\n",
             fmt::join(caches, " and "));
  print_table(rows, "  ");
  for (const SweepTask& task : tasks) {
    const Outcome& outcome = task.outcome;
    if (!outcome.best || !outcome.best->conditions || !outcome.best->conditions->disturbed())
      continue;
    fmt::print("  Disturbed: {} was timed at {}.\n", to_string(outcome.problem),
               to_string(*outcome.best->conditions));
  }
  for (const SweepTask& task : tasks) {
    if (task.on_cpu)
      fmt::print("  {}\n", cpu_verdict(task.outcome.problem, *task.outcome.best, *task.on_cpu));
  }
}

Shape tile_of(const Config& config) {
  Shape sides;
  for (const char* name : {"tile", "tile_m", "tile_n", "tile_rows", "tile_cols"}) {
    if (config.values.contains(name)) sides.push_back(config[name]);
  }
  // These parameters take the place of the tile size in skinny and in-place transposes, solve and
  // map.
  for (const char* name : {"kib", "parts", "vectors", "threads"}) {
    if (sides.empty() && config.values.contains(name)) sides = {config[name]};
  }
  return sides;
}

void print_ladder(const SweepTask& task, const DeviceInfo& device) {
  const Outcome& outcome = task.outcome;
  std::vector<Row> rows;
  double bottom_ms = 0;
  std::vector<Space> variants = task.operation->spaces(outcome.problem, device);
  const auto is_ours = [&](const Space& space) {
    return !task.operation->is_vendor_library({space.variant});
  };
  std::stable_partition(variants.begin(), variants.end(), is_ours);
  for (const Space& space : variants) {
    Fastest<Shape> by_tile;
    for (const Evaluation& evaluation : outcome.evaluations) {
      if (!evaluation.ok() || evaluation.config.variant != space.variant) continue;
      by_tile.add(tile_of(evaluation.config), evaluation);
    }
    if (by_tile.empty()) continue;
    double least = by_tile.begin()->second;
    std::vector<std::string> tiles;
    for (const auto& [tile, time] : by_tile) {
      least = std::min(least, time);
      if (is_ours(space))
        tiles.push_back(fmt::format("{}: {}", format_shape(tile), format_milliseconds(time)));
    }
    if (rows.empty()) bottom_ms = least;
    Row row = {space.variant, format_milliseconds(least), rate(task, least),
               fmt::format("{:.1f}x", bottom_ms / least), is_ours(space) ? "by tile" : "NVIDIA's"};
    constexpr std::size_t tiles_on_a_line = 4;
    for (std::size_t i = 0; i < tiles.size(); ++i) {
      if (i > 0 && i % tiles_on_a_line == 0) rows.push_back(std::exchange(row, Row(5)));
      row.push_back(tiles[i]);
    }
    rows.push_back(row);
  }
  fmt::print("\nLadder for {}\n", to_string(outcome.problem));
  print_table(rows, "  ");
}

/// Of the winning variant's parameters, those whose worst value costs 5% or more.
void print_influences(const Outcome& outcome) {
  std::vector<Evaluation> own = outcome.evaluations;
  std::erase_if(own, [&](const Evaluation& one) {
    return one.config.variant != outcome.best->config.variant;
  });
  std::vector<std::string> words;
  for (const auto& [parameter, slowdown] : influences(own)) {
    if (slowdown >= 1.05) words.push_back(fmt::format("{} {:.2f}x", parameter, slowdown));
  }
  if (!words.empty())
    fmt::print("  What mattered, by the cost of its worst value: {}.\n", fmt::join(words, ", "));
}

void print_energy(const Outcome& outcome) {
  std::vector<Row> rows = {{"energy", "time", "power", "finalist"}};
  for (const Evaluation& one : energy_frontier(
           outcome.finalists.empty() ? std::vector{*outcome.best} : outcome.finalists)) {
    rows.push_back({fmt::format("{:.4g} mJ", 1e3 * one.cost(Objective::energy)),
                    format_milliseconds(one.cost_ms()),
                    fmt::format("{:.0f} W", metric_or(one.metrics, metric::power, 0)),
                    to_string(one.config)});
  }
  fmt::print("\nTime against energy for {}\n", to_string(outcome.problem));
  print_table(rows, "  ");
}

void print_streams(const Outcome& outcome) {
  std::set<std::int64_t> counts;
  std::map<std::pair<std::string, std::int64_t>, Fastest<std::int64_t>> by_chunk;
  for (const Evaluation& evaluation : outcome.evaluations) {
    if (!evaluation.ok()) continue;
    const Config& config = evaluation.config;
    std::string way;
    if (config.values.contains("pin")) way = config["pin"] == 1 ? ", pinning" : ", staging";
    if (config.values.contains("gather") && config["gather"] == 1) way = ", gathering";
    counts.insert(config["streams"]);
    by_chunk[{config.variant + way, config["chunk"]}].add(config["streams"], evaluation);
  }
  std::vector<Row> rows = {{"variant", "chunk"}};
  for (const std::int64_t count : counts) rows[0].push_back(fmt::format("streams={}", count));
  for (const auto& [key, times] : by_chunk) {
    Row& row = rows.emplace_back(Row{key.first, std::to_string(key.second)});
    for (const std::int64_t count : counts) {
      row.push_back(times.contains(count) ? format_milliseconds(times.at(count)) : "-");
    }
  }
  fmt::print("\nStreams for {} (the winner's bottleneck: {})\n", to_string(outcome.problem),
             outcome.best->bottleneck);
  print_table(rows, "  ");
  if (outcome.ranked) {
    fmt::print("  A cost model chose these from {}. `--strategy exhaustive` times them all.\n",
               outcome.space_size);
  }
}

void print_frontier(const Frontier& frontier) {
  std::vector<Row> rows = {{"limit", "peak memory", "time", "over the best"}};
  for (const Frontier::Point& point : frontier.points) {
    rows.push_back({exact_bytes(point.limit), format_bytes(point.peak_bytes),
                    format_milliseconds(point.time_ms),
                    fmt::format("{:.0f}%", 100 * (point.time_ms / frontier.best_ms() - 1)),
                    point.gains ? "" : "no gain"});
  }
  fmt::print("\nTime against memory for {}\n", to_string(frontier.problem));
  print_table(rows, "  ");
  fmt::print("  The smallest limit within 5% of the best time is {}.\n",
             exact_bytes(frontier.sufficient_limit()));
}

}  // namespace

void print_summary(const std::vector<SweepTask>& tasks, const DeviceInfo& device) {
  const std::vector<Outcome> outcomes = outcomes_of(tasks);
  print_winners(tasks);
  for (const SweepTask& task : tasks) {
    const Outcome& outcome = task.outcome;
    if (outcome.is_program()) {
      if (!outcome.refusal) print_program_summary(outcome);
    } else if (outcome.problem.is_users()) {
      if (!outcome.refusal) print_user_summary(task);
    } else if (outcome.best && !outcome.problem.streamed()) {
      print_ladder(task, device);
    }
    if (outcome.best && !outcome.problem.streamed()) print_influences(outcome);
    if (outcome.best && outcome.problem.objective == Objective::energy) print_energy(outcome);
  }
  for (const Outcome& outcome : outcomes) {
    if (outcome.best && outcome.problem.streamed()) print_streams(outcome);
  }
  for (const Frontier& frontier : frontiers(outcomes)) print_frontier(frontier);
  for (const Outcome& outcome : outcomes) {
    if (!outcome.unbeaten) continue;
    fmt::print("\nFor {}, best.json keeps {} ({}), {}.\n", to_string(outcome.problem),
               to_string(outcome.unbeaten->config),
               format_milliseconds(outcome.unbeaten->timing.median_ms),
               outcome.unbeaten->reference == outcome.reference
                   ? "a faster one that this search left out"
                   : "which was checked");
  }
}

}  // namespace tilewright
