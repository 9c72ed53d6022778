#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "tuner/report/charts.hpp"
#include "tuner/report/influence.hpp"

namespace tilewright::report {
namespace {

constexpr std::size_t most_columns = 8;
constexpr std::size_t most_rows = 16;
constexpr std::size_t longest_row_name = 22;
constexpr std::array shades = {1.05, 1.15, 1.5, 2.0};  // Upper bounds, relative to the best time.

/// A row or a column: a group of configurations, and one value of a parameter within it.
using Key = std::pair<std::string, Value>;
using Best = std::map<Key, double>;

struct Grid {
  std::string across{};
  std::string down{};
  std::map<std::pair<Key, Key>, Evaluation> cells{};  ///< The fastest, by row and column.
  Best rows{};
  Best columns{};
};

void improve(Best& best, const Key& key, double time_ms) {
  double& least = best.try_emplace(key, time_ms).first->second;
  least = std::min(least, time_ms);
}

void keep_the_fastest(Best& best, std::size_t most) {
  while (best.size() > most)
    best.erase(std::ranges::max_element(best, {}, &Best::value_type::second));
}

/// For host data, the axes are chunk size and stream count, over all variants. Otherwise they are
/// the winning variant's two most influential parameters.
Grid grid_of(const Finding& finding) {
  std::vector<Evaluation> evaluations = finding.evaluations;
  Grid grid = {"streams", "chunk"};
  if (!finding.problem.streamed()) {
    std::erase_if(evaluations, [&](const Evaluation& one) {
      return one.config.variant != finding.winner->config.variant;
    });
    const std::vector<Influence> names = influences(evaluations);
    if (names.size() < 2) return {};
    grid = {names[1].parameter, names[0].parameter};
  }
  for (const Evaluation& one : evaluations) {
    const auto& values = one.config.values;
    if (!values.contains(grid.across) || !values.contains(grid.down)) continue;
    std::string group = finding.problem.streamed() ? one.config.variant + " " : "";
    for (const std::string name : {"pin", "gather"}) {
      if (finding.problem.streamed() && values.contains(name))
        group += name + "=" + format_value(values.at(name)) + " ";
    }
    const Key row = {group, values.at(grid.down)};
    const Key column = {"", values.at(grid.across)};
    Evaluation& cell = grid.cells.try_emplace({row, column}, one).first->second;
    if (one.cost_ms() < cell.cost_ms()) cell = one;
    improve(grid.rows, row, one.cost_ms());
    improve(grid.columns, column, one.cost_ms());
  }
  return grid;
}

Markup cell_of(const Finding& finding, const Evaluation& one, double best_ms, Point corner,
               Point size) {
  const auto shade = std::ranges::lower_bound(shades, one.cost_ms() / best_ms) - shades.begin();
  const std::string style = one.ok() ? fmt::format("shade{}", shade) : "failed";
  Markup drawing =
      box(corner, {size.x - 2, size.y - 2}, style,
          to_string(one.config) + "\n" + (one.ok() ? finding.speed(one.cost_ms()) : one.reason));
  return drawing += label({corner.x + size.x / 2 - 1, corner.y + 17},
                          one.ok() ? format_milliseconds(one.cost_ms()) : "failed",
                          "middle small on-" + style);
}

}  // namespace

Markup heat_map(const Finding& finding) {
  Grid grid = grid_of(finding);
  if (grid.cells.empty()) return {};
  const bool cut = grid.rows.size() > most_rows || grid.columns.size() > most_columns;
  keep_the_fastest(grid.rows, most_rows);
  keep_the_fastest(grid.columns, most_columns);
  const double best_ms = std::ranges::min_element(grid.rows, {}, &Best::value_type::second)->second;

  std::size_t letters = 0;
  for (const auto& [row, least] : grid.rows)
    letters = std::max(letters, row.first.size() + format_value(row.second).size());
  constexpr double top = 46;
  const double left = 24 + letter_width * static_cast<double>(std::min(letters, longest_row_name));
  const Point size = {(chart_width - left) / static_cast<double>(grid.columns.size()), 28};
  const double bottom = top + size.y * static_cast<double>(grid.rows.size());

  const bool has_unit = finding.problem.streamed() && !finding.facts.chunk.empty();
  Markup drawing = legend({4, 14}, {{"shade0", "within 5% of the best"},
                                    {"shade1", "15%"},
                                    {"shade2", "50%"},
                                    {"shade3", "twice"},
                                    {"shade4", "slower"}});
  drawing +=
      label({4, top - 8},
            has_unit ? "chunk (" + finding.facts.chunk + ")" : shortened(grid.down, 50), "axis");
  drawing +=
      label({(left + chart_width) / 2, bottom + 34}, shortened(grid.across, 40), "middle axis");
  Point corner = {left, top};
  for (const auto& [column, least] : grid.columns) {
    drawing += label(
        {corner.x + size.x / 2, bottom + 14},
        shortened(format_value(column.second), static_cast<std::size_t>(size.x / letter_width) - 1),
        "middle");
    corner.x += size.x;
  }
  for (const auto& [row, least] : grid.rows) {
    drawing += label({left - 8, corner.y + 17},
                     shortened(row.first + format_value(row.second), longest_row_name), "end");
    corner.x = left;
    for (const auto& column : grid.columns) {
      if (const auto cell = grid.cells.find({row, column.first}); cell != grid.cells.end())
        drawing += cell_of(finding, cell->second, best_ms, corner, size);
      corner.x += size.x;
    }
    corner.y += size.y;
  }
  return figure(
      to_string(finding.problem), bottom + x_axis_height, drawing,
      fmt::format("Each cell is its fastest configuration{}, and an empty one was not timed.{}",
                  finding.problem.streamed() ? "" : " of " + finding.winner->config.variant,
                  cut ? " The slowest values are left out." : ""));
}

}  // namespace tilewright::report
