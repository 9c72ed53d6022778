// What a stored winner says of the user's kernel that it belongs to.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/core/problem.hpp"

namespace tilewright {

/// The launch at any size, as Python expressions of the parameters and `ProblemSize`.
struct LaunchFormula {
  std::array<std::string, 3> grid{};
  std::array<std::string, 3> block{};
  std::string shared_bytes{};
  std::vector<std::string> conditions{};  ///< Those of the space that depend on the size.
  /// All values of each parameter that an expression uses as a list, as in `max(p)`.
  std::map<std::string, std::vector<Value>, std::less<>> lists{};
};

struct KernelRecord {
  std::string name{};       ///< With its template arguments.
  std::string file{};       ///< Without its folder.
  std::string arguments{};  ///< Their types, as in "int32,float*".
  std::string scalars{};    ///< The values of those that are integers, where they are known.
  std::vector<std::string> options{};
  /// A hash of the path that it was described in, which stays the same when it is edited.
  std::string lineage{};
  std::string inputs_hash{};  ///< Of the data and the reference that it was checked with.
  Config default_config{};
  std::optional<LaunchFormula> formula{};  ///< None if the code itself depends on the size.
  std::vector<std::string> cluster{};      ///< The expressions of its three sides, if it has any.
  bool cooperative = false;
  int multiprocessors = 0;               ///< The value of that name in the formula, if it is there.
  std::vector<std::string> constants{};  ///< The parameters that must not be macros.
};

}  // namespace tilewright
