// The flags that several commands share.
#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"
#include "runtime/core/matrix_operation.hpp"

namespace tilewright {

struct CommonFlags {
  Text device;
  bool json = false;

  void add_to(Command& command);
  DeviceInfo choose_device() const;
  /// The device's name, and why it is the CPU if the user did not ask for that.
  std::string device_line(const DeviceInfo& chosen) const;
};

struct SelectionFlags {
  std::vector<std::string> variants;
  std::vector<std::string> assignments;
  std::vector<std::string> streams;

  void add_to(Command& command);
  bool given() const { return !variants.empty() || !assignments.empty() || !streams.empty(); }
  Selection selection() const;
};

/// `--x a,b --x c` gives a, b and c.
std::vector<std::string> items(const std::vector<std::string>& lists);

/// The value of `--objective`, which is time by default.
Objective objective_of(const Text& flag);

Option configs_option(Text& target);
Option arguments_option(std::vector<std::string>& target);

}  // namespace tilewright
