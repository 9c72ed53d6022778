#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace tilewright {

/// Absent unless the user gave it.
using Text = std::optional<std::string>;

/// A switch, an option with one value, or one that may repeat. A name with no dash is positional.
struct Option {
  std::string name;
  std::variant<bool*, Text*, std::vector<std::string>*> target;
  std::string help;
};

/// Declared as data, so that only main.cpp pays for compiling the parser.
struct Command {
  std::string name;
  std::string summary;
  std::vector<Option> options;
  std::function<void()> run;  ///< Owns what the options point at. Throws if it fails.
};

Command best_command();
Command devices_command();
Command export_command();
Command list_command();
Command profile_command();
Command tune_command();

}  // namespace tilewright
