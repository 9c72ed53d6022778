#pragma once

#include "io/command.hpp"

namespace tilewright::program {

/// As `run_command`, but nothing that the command starts outlives this call or this process, even
/// if this process is killed. Then the folder `scratch` is removed too. The command stays in this
/// process's group, so it is stopped and continued with it.
CommandResult run_guarded(const std::vector<std::string>& words, const CommandOptions& options,
                          const std::filesystem::path& scratch);

/// The line of a build's or a program's output that best says what went wrong, or its last line.
std::string telling_line(std::string_view output);

}  // namespace tilewright::program
