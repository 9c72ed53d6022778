// The flags that several commands share.
#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"
#include "kernels/matrix_operation.hpp"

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

struct ProblemFlags {
  Text op;
  Text shape;
  Text dtype;
  Text data;
  std::vector<std::string> limits;

  void add_to(Command& command);
  bool given() const { return shape || dtype || data || !limits.empty(); }
  const MatrixOperation& operation() const;
  /// One for each limit. Without `--data`, a limit or a stream count means pinned host data.
  std::vector<Problem> problems(const DeviceInfo& device, const Selection& selection = {}) const;
  Problem only_problem(const DeviceInfo& device, const Selection& selection = {}) const;
};

Option configs_option(Text& target);

}  // namespace tilewright
