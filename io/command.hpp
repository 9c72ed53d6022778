#pragma once

#include <cstddef>
#include <filesystem>
#include <limits>
#include <map>
#include <string>
#include <vector>

namespace tilewright {

struct CommandOptions {
  std::filesystem::path folder{};  ///< The working folder. By default it is the caller's.
  std::map<std::string, std::string> environment{};  ///< Added to the caller's, and overrides it.
  double timeout_seconds = std::numeric_limits<double>::infinity();
  std::size_t max_output_bytes = 1 << 20;
};

struct CommandResult {
  int exit_status = -1;  ///< -1 if a signal ended it.
  int signal = 0;        ///< 0 if it exited.
  bool timed_out = false;
  std::string output{};  ///< The first `max_output_bytes` of standard output and error together.

  bool succeeded() const { return exit_status == 0 && !timed_out; }
  /// Such as "exited with status 2".
  std::string ending() const;
};

/// Runs a program to its end, with no shell and with /dev/null as its input. A name without a slash
/// is looked up on the caller's PATH. It stays in the caller's process group, and a time-out kills
/// only the program itself. Throws Error if the program cannot be started.
CommandResult run_command(const std::vector<std::string>& words,
                          const CommandOptions& options = {});

}  // namespace tilewright
