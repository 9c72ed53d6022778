#include <algorithm>

#include "tuner/measure/finals.hpp"
#include "tuner/report/charts.hpp"

namespace tilewright::report {

Markup energy_chart(const Finding& finding) {
  constexpr double left = 72;
  constexpr double right = chart_width - 24;
  constexpr double top = 28;
  constexpr double bottom = 220;
  const std::vector<Evaluation> frontier = energy_frontier(finding.finalists);
  if (frontier.empty()) return {};
  const auto millijoules = [](const Evaluation& one) {
    return 1e3 * metric_or(one.metrics, metric::energy, 0);
  };
  Axis x = Axis::of_time("Time",
                         std::ranges::max(finding.finalists, {}, &Evaluation::cost_ms).cost_ms());
  Axis y = Axis::linear("Energy of a run (mJ)",
                        millijoules(std::ranges::max(finding.finalists, {}, millijoules)));
  Markup drawing = x_axis(x.between(left, right), top, bottom);
  drawing += y_axis(y.between(bottom, top), left, right);
  drawing += legend({left, 14}, {{"winner", "on the frontier"}, {"tried", "beaten in both"}});

  const auto place = [&](const Evaluation& one) {
    return Point{x(one.cost_ms()), y(millijoules(one))};
  };
  for (std::size_t i = 1; i < frontier.size(); ++i)
    drawing += line(place(frontier[i - 1]), place(frontier[i]), "stair");
  for (const Evaluation& one : finding.finalists) {
    const bool on_frontier = std::ranges::count(frontier, one.config, &Evaluation::config) > 0;
    drawing += dot(place(one), on_frontier ? "winner" : "tried",
                   fmt::format("{}\n{}, {} mJ at {:.0f} W", to_string(one.config),
                               format_milliseconds(one.cost_ms()), rounded(millijoules(one)),
                               metric_or(one.metrics, metric::power, 0)));
  }
  return figure(
      to_string(finding.problem), bottom + x_axis_height, drawing,
      fmt::format(
          "The most frugal takes {:.0f}% more time and {:.0f}% less energy than the fastest.",
          100 * (frontier.back().cost_ms() / frontier.front().cost_ms() - 1),
          100 * (1 - millijoules(frontier.back()) / millijoules(frontier.front()))));
}

}  // namespace tilewright::report
