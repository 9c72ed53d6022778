#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace tilewright {

class Communicator;

/// Absent unless the user gave it.
using Text = std::optional<std::string>;

/// A switch, an option with one value, or one that may repeat. A name with no dash is positional.
struct Option {
  std::string name;
  std::variant<bool*, Text*, std::vector<std::string>*> target;
  std::string help;
};

/// A subcommand. It is plain data, so that only main.cpp has to compile CLI11.
struct Command {
  std::string name;
  std::string summary;
  std::vector<Option> options;
  std::function<void()> run;  ///< Owns what the options point at. Throws if it fails.
  /// If it is set, every MPI rank calls it in place of `run`, which only rank 0 would call.
  std::function<void(Communicator&)> run_together{};

  void add(const std::vector<Option>& more) {
    options.insert(options.end(), more.begin(), more.end());
  }
};

Command best_command();
Command compare_command();
Command devices_command();
Command export_command();
Command gemm_command();
Command init_command();
Command list_command();
Command map_command();
Command run_kernel_command();
Command profile_command();
Command report_command();
Command solve_command();
Command transpose_command();
Command tune_command();

}  // namespace tilewright
