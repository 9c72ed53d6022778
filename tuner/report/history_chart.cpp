#include <algorithm>
#include <array>

#include "tuner/report/charts.hpp"

namespace tilewright::report {
namespace {

constexpr double left = 60;
constexpr double right = chart_width - 24;
constexpr double top = 12;
constexpr double bottom = 180;
constexpr double bar_top = bottom + x_axis_height + 8;
constexpr double bar_height = 16;

Markup staircase(const History& history, const Axis& x, const Axis& y) {
  Markup lines;
  Markup dots;
  std::optional<Point> last;
  for (const auto& [second, time_ms] : history.best_ms_by_second) {
    const Point at = {x(second), y(time_ms)};
    if (last) {
      lines += line(*last, {at.x, last->y}, "stair");
      lines += line({at.x, last->y}, at, "stair");
    }
    dots +=
        dot(at, "winner", fmt::format("{} after {:.1f} s", format_milliseconds(time_ms), second));
    last = at;
  }
  lines += line(last.value(), {x(history.seconds()), last.value().y}, "stair");
  return lines += dots;
}

Markup time_spent(const History& history, const Axis& x) {
  struct Part {
    const char* style;
    const char* name;
    double seconds;
  };
  const std::array<Part, 4> parts = {{{"upload", "setup", history.setup_seconds},
                                      {"compute", "measuring", history.measuring_seconds},
                                      {"tried", "waiting", history.waiting_seconds},
                                      {"download", "final round", history.final_seconds}}};
  Markup drawing;
  std::vector<std::pair<std::string, std::string>> keys;
  double start = 0;
  for (const auto& [style, name, seconds] : parts) {
    drawing += box({x(start), bar_top}, {x(start + seconds) - x(start), bar_height}, style,
                   fmt::format("{}: {:.1f} s", name, seconds));
    keys.emplace_back(style, name);
    start += seconds;
  }
  return drawing += legend({left, bar_top + bar_height + 20}, keys);
}

}  // namespace

Markup history_chart(const Finding& finding) {
  if (!finding.history || finding.history->best_ms_by_second.empty()) return {};
  const History& history = *finding.history;
  const double slowest_ms =
      std::ranges::max(history.best_ms_by_second, {}, &std::pair<double, double>::second).second;
  Axis x = Axis::linear("Wall time (s)", history.seconds());
  Axis y = Axis::of_time("Best time", slowest_ms);
  Markup drawing = x_axis(x.between(left, right), top, bottom);
  drawing += y_axis(y.between(bottom, top), left, right);
  drawing += staircase(history, x, y);
  drawing += time_spent(history, x);
  return figure(
      to_string(finding.problem), bar_top + bar_height + 32, drawing,
      fmt::format("Of {:.1f} s, the device spent {:.1f} on setup, {:.1f} measuring, {:.1f} "
                  "waiting and {:.1f} in the final round. Meanwhile the compilers worked "
                  "{:.1f} s in all, and the search model {:.1f}.",
                  history.seconds(), history.setup_seconds, history.measuring_seconds,
                  history.waiting_seconds, history.final_seconds, history.compiler_seconds,
                  history.model_seconds));
}

}  // namespace tilewright::report
