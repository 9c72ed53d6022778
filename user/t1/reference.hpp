#pragma once

#include <optional>
#include <string>

#include "user/t1/arguments.hpp"
#include "user/t1/rounding.hpp"

namespace tilewright {

/// What one output must hold. A NaN or an infinity passes only where the same is expected.
class Reference {
 public:
  /// Without a tolerance, integers must be equal, and floating-point numbers may differ by what
  /// another order of summation would explain. The argument must outlive the reference.
  Reference(const Argument& argument, Memory expected, const std::optional<Tolerance>& tolerance);

  const std::byte* expected() const { return expected_.get(); }

  /// Says what is wrong with an output, if anything.
  std::optional<std::string> judge(const std::byte* actual) const;
  /// Whether a failing output might pass once `learn` has refined the allowance.
  bool may_be_rounding(const std::byte* actual) const;
  /// Refines the rounding allowance from the output that perturbed inputs gave.
  void learn(const std::byte* disturbed);

  /// Why a kernel that does no work would pass, as in "is all zeros", if one would. `initial` is
  /// what the output holds before a launch.
  std::optional<std::string> vacuity(const std::byte* initial) const;

 private:
  enum class Mode { usual, widest, finite_only };

  struct Tally {
    std::int64_t wrong = 0;
    std::int64_t first = 0;
    bool sum_too_large = false;
    double sum = 0;

    bool passes() const { return wrong == 0 && !sum_too_large; }
  };

  std::int64_t count() const { return argument_.elements * argument_.type.lanes; }
  double allowed(std::int64_t index, double expected, Mode mode) const;
  Tally compare(const std::byte* actual, Mode mode) const;

  const Argument& argument_;
  Memory expected_;
  Tolerance tolerance_;
  std::optional<RoundingAllowance> rounding_;  ///< Used if the user gave no tolerance.
};

}  // namespace tilewright
