// The roofline model. Its roofs are the ceilings measured during tuning, not data sheet figures.
#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "tuner/report/charts.hpp"

namespace tilewright::report {
namespace {

/// Bandwidth roofs (`slopes`, in GB/s) and compute roofs (`flats`, in GFLOP/s), by ceiling name.
struct Roofs {
  std::map<std::string, double> slopes;
  std::map<std::string, double> flats;
  double highest_flat = 0;

  void add(const Finding& finding) {
    const Ceiling& ceiling = finding.winner->ceiling;
    const Work& work = finding.facts.work;
    // The bytes of a GEMM's PCIe ceiling are its least traffic, which is not at hand.
    if (ceiling.time_ms <= 0 || (ceiling.name == "link" && work.flops > 0)) return;
    const bool flat = work.flops > 0 && ceiling.name != "copy";
    double& roof = flat ? flats[ceiling.name + " " + finding.problem.dtype] : slopes[ceiling.name];
    roof = std::max(roof, (flat ? work.flops : work.bytes) / ceiling.time_ms / 1e6);
    if (flat) highest_flat = std::max(highest_flat, roof);
  }
};

Point place_of(const Finding& finding) {
  const Facts& facts = finding.facts;
  return {facts.operations / facts.moved_bytes,
          facts.operations / finding.winner->timing.median_ms / 1e6};
}

Markup draw(const Roofs& roofs, const Axis& x, const Axis& y) {
  Markup drawing;
  const double top = roofs.flats.empty() ? y.high : roofs.highest_flat;
  double widest = 0;
  for (const auto& [name, rate] : roofs.slopes) {
    widest = std::max(widest, rate);
    const double first = std::max(x.low, y.low / rate);
    const double last = std::min(x.high, top / rate);
    const Point from = {x(first), y(first * rate)};
    const Point to = {x(last), y(last * rate)};
    drawing += line(from, to, "roof");
    // The PCIe roof is the lower one, so its label goes below it.
    drawing += label(
        {std::lerp(from.x, to.x, 0.62), std::lerp(from.y, to.y, 0.62) + (name == "link" ? 18 : -8)},
        fmt::format("{}, {} GB/s", name, rounded(rate)), "middle halo",
        std::atan2(to.y - from.y, to.x - from.x) * 180 / std::numbers::pi);
  }
  for (const auto& [name, rate] : roofs.flats) {
    const Point knee = {widest > 0 ? x(rate / widest) : x.from, y(rate)};
    const std::string text = fmt::format("{}, {} TFLOP/s", name, rounded(rate / 1e3));
    drawing += line(knee, {x.to, knee.y}, "roof");
    // Points lie under the roofs and to the right, so the names keep above them or to the left.
    if (rate == top) {
      drawing += label({x.to - 4, knee.y - 9}, text, "end halo");
    } else {
      const double width = letter_width * static_cast<double>(text.size());
      drawing += label({std::max(knee.x - 12, x.from + width), knee.y + 4}, text, "end halo");
    }
  }
  return drawing;
}

}  // namespace

Markup roofline_chart(const std::vector<Finding>& findings) {
  constexpr double left = 84;
  constexpr double right = chart_width - 24;
  constexpr double top = 28;
  constexpr double bottom = 340;
  std::vector<const Finding*> placed;
  Roofs roofs;
  Point least = {INFINITY, INFINITY};
  Point most = {0, 0};
  for (const Finding& finding : findings) {
    if (finding.facts.moved_bytes <= 0) continue;
    placed.push_back(&finding);
    roofs.add(finding);
    const Point at = place_of(finding);
    least = {std::min(least.x, at.x), std::min(least.y, at.y)};
    most = {std::max(most.x, at.x), std::max({most.y, at.y, roofs.highest_flat})};
  }
  if (placed.empty()) return {};

  Axis x = Axis::decades("Intensity (operations/byte)", least.x / 1.5, most.x * 1.5);
  Axis y = Axis::decades("Rate (billion operations/s)", least.y / 1.5, most.y * 2.5);
  Markup drawing = x_axis(x.between(left, right), top, bottom);
  drawing += y_axis(y.between(bottom, top), left, right);
  drawing += legend({left, 14}, {{"winner", "resident data"}, {"peer", "host data"}});
  drawing += draw(roofs, x, y);
  for (const Finding* const finding : placed) {
    const Point at = place_of(*finding);
    drawing += dot({x(at.x), y(at.y)}, finding->problem.streamed() ? "peer" : "winner",
                   fmt::format("{}\n{}\n{} operations a byte", to_string(finding->problem),
                               finding->speed(finding->winner->timing.median_ms), rounded(at.x)));
  }
  return figure(
      "The winners under the measured ceilings", bottom + x_axis_height, drawing,
      "An operation is a flop where a problem has any, and else an element. For host "
      "data, the bytes are those that the plan moves, and the PCIe roof counts both directions.");
}

}  // namespace tilewright::report
