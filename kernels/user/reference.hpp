#pragma once

#include <optional>
#include <string>

#include "kernels/user/arguments.hpp"

namespace tilewright {

/// What one output must hold.
class Reference {
 public:
  /// Where the argument has no tolerance, integers must be equal, and real numbers close enough for
  /// another order of summing.
  Reference(const Argument& argument, Memory expected);

  /// What is wrong with it, if anything. A NaN never passes.
  std::optional<std::string> judge(const std::byte* actual) const;

 private:
  const Argument& argument_;
  Memory expected_;
  Tolerance tolerance_;
};

}  // namespace tilewright
