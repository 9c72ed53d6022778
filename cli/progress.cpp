#include "cli/progress.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace tilewright {
namespace {

constexpr const char* erase_line = "\r\x1b[K";
constexpr std::size_t bar_width = 24;
constexpr double seconds_between_lines = 10;

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

ProgressBar::ProgressBar(double quiet_seconds)
    : terminal_(isatty(STDERR_FILENO) != 0), next_line_at_(quiet_seconds) {}

ProgressBar::~ProgressBar() {
  if (terminal_) std::fputs(erase_line, stderr);
}

void ProgressBar::show(double fraction, const std::function<std::string()>& status) {
  if (!terminal_ && wall_.seconds() >= next_line_at_) line(status());
  if (!terminal_ || std::abs(fraction - drawn_fraction_) < 0.001) return;
  drawn_fraction_ = fraction;
  const std::string filled(static_cast<std::size_t>(bar_width * std::min(fraction, 1.0)), '#');
  // A line that wraps could not be erased.
  const std::string bar = fmt::format("|{:<{}}| {}", filled, bar_width, status());
  fmt::print(stderr, "{}{}", erase_line, bar.substr(0, terminal_width() - 1));
}

void ProgressBar::line(const std::string& text) {
  fmt::print(stderr, "{}{}\n", terminal_ ? erase_line : "", text);
  next_line_at_ = wall_.seconds() + seconds_between_lines;
  drawn_fraction_ = -1;
}

SweepProgress::SweepProgress(const std::vector<SweepTask>& tasks) : bar_(seconds_between_lines) {
  for (const SweepTask& task : tasks)
    estimates_.push_back({task.outcome.planned, task.search.seconds});
}

void SweepProgress::begin(std::optional<double> seconds) {
  estimates_.front().seconds = seconds;
  began_ = wall_.seconds();
  shown_ = 0;
}

void SweepProgress::evaluated(const Outcome& so_far) {
  if (so_far.planned > 0)
    estimates_.front().evaluations = so_far.planned;  // A cost model may cut it.
  for (; shown_ < so_far.evaluations.size(); ++shown_) {
    const Evaluation& one = so_far.evaluations[shown_];
    if (one.ok()) continue;
    bar_.line(fmt::format("{} {}: {}: {}", to_string(so_far.problem), to_string(one.config),
                          to_string(one.status), one.reason));
  }
  const std::optional<double> left = seconds_left(so_far);
  bar_.show(left ? wall_.seconds() / (wall_.seconds() + *left) : 0,
            [&] { return status(so_far, left); });
}

void SweepProgress::finished(const Outcome& outcome) {
  estimates_.front().evaluations = outcome.evaluations.size();
  if (!bar_.on_terminal())
    bar_.line(status(outcome, std::nullopt) + (outcome.best ? "" : ": no winner"));
  before_this_problem_ += outcome.evaluations.size();
  measured_before_ += outcome.evaluations.size() - outcome.reused;
  estimates_.pop_front();
}

std::string SweepProgress::status(const Outcome& outcome, std::optional<double> left) const {
  std::size_t total = before_this_problem_;
  for (const Estimate& estimate : estimates_) total += estimate.evaluations;
  const std::string count =
      fmt::format("[{}/{}]", before_this_problem_ + outcome.evaluations.size(), total);
  std::vector<std::string> facts;
  if (outcome.best) facts.push_back(format_milliseconds(outcome.best->cost_ms()));
  if (const std::optional<double> gain = outcome.gain())
    facts.push_back(fmt::format("{:.2f}x the default", *gain));
  if (left) facts.push_back(fmt::format("{:.0f} s left", *left));
  const std::string problem = to_string(outcome.problem);
  if (facts.empty()) return fmt::format("{} {}", count, problem);
  // A narrow terminal cuts the line short, so there the problem comes last.
  return bar_.on_terminal() ? fmt::format("{} {}: {}", count, fmt::join(facts, ", "), problem)
                            : fmt::format("{} {}: {}", count, problem, fmt::join(facts, ", "));
}

// Each problem ends with its budget, or with its evaluations at the pace so far.
std::optional<double> SweepProgress::seconds_left(const Outcome& so_far) const {
  const std::size_t measured = measured_before_ + so_far.evaluations.size() - so_far.reused;
  const double pace = measured == 0 ? INFINITY : wall_.seconds() / static_cast<double>(measured);
  double left = 0;
  for (const Estimate& estimate : estimates_) {
    const bool current = &estimate == &estimates_.front();
    const std::size_t to_do = estimate.evaluations - (current ? so_far.evaluations.size() : 0);
    if (to_do == 0) continue;
    const double budget =
        estimate.seconds.value_or(INFINITY) - (current ? wall_.seconds() - began_ : 0);
    left += std::max(0.0, std::min(budget, pace * static_cast<double>(to_do)));
  }
  return std::isinf(left) ? std::nullopt : std::optional(left);
}

}  // namespace tilewright
