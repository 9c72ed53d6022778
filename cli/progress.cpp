#include "cli/progress.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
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

ProgressDisplay::ProgressDisplay(std::size_t planned_evaluations)
    : terminal_(isatty(STDERR_FILENO) != 0), planned_(planned_evaluations) {}

ProgressDisplay::~ProgressDisplay() {
  if (terminal_) std::fputs(erase_line, stderr);
}

void ProgressDisplay::evaluated(const Outcome& so_far) {
  const Evaluation& last = so_far.evaluations.back();
  if (!last.ok()) {
    line(fmt::format("{} {}: {}: {}", to_string(so_far.problem), to_string(last.config),
                     to_string(last.status), last.reason));
  }
  const std::size_t done = std::min(planned_, before_this_problem_ + so_far.evaluations.size());
  const std::string status = fmt::format("[{}/{}] {}", done, planned_, to_string(so_far.problem));
  if (terminal_) {
    // A line that wraps could not be erased.
    const std::string bar = fmt::format(
        "|{:<{}}| {}", std::string(bar_width * done / planned_, '#'), bar_width, status);
    fmt::print(stderr, "{}{}", erase_line, bar.substr(0, terminal_width() - 1));
  } else if (since_last_line_.seconds() >= seconds_between_lines) {
    line(status);
    since_last_line_ = {};
  }
}

void ProgressDisplay::finished(const Outcome& outcome) {
  before_this_problem_ += outcome.planned;
  if (terminal_) return;
  since_last_line_ = {};
  line(fmt::format(
      "[{}/{}] {}: {}", before_this_problem_, planned_, to_string(outcome.problem),
      outcome.best ? format_milliseconds(outcome.best->timing.median_ms) : "no winner"));
}

void ProgressDisplay::line(const std::string& text) const {
  fmt::print(stderr, "{}{}\n", terminal_ ? erase_line : "", text);
}

}  // namespace tilewright
