#pragma once

#include "device/kernel_source.hpp"
#include "io/hash.hpp"
#include "runtime/core/kernel_record.hpp"
#include "user/t1/t1_file.hpp"

namespace tilewright {

/// A T1 file's grid, block, cluster and shared memory, at one problem size. It needs no source.
class LaunchGeometry {
 public:
  /// Throws InputError.
  LaunchGeometry(const T1File& file, const Shape& size);

  /// Throws InputError if an expression fails for this configuration.
  Dimensions dimensions(const Config& config, int multiprocessors) const;
  /// There is none if the parameters' values depend on the size.
  std::optional<LaunchFormula> formula(const T1File& file) const;
  void add_to(Hash& hash) const;

  /// True in Kernel Tuner's dialect, which ignores `GlobalSize`.
  bool divides_problem() const { return divides_problem_; }
  bool uses_multiprocessors() const;
  bool is_cooperative() const { return cooperative_; }
  /// The expressions of a cluster's three sides, or none.
  std::vector<std::string> cluster() const;

 private:
  struct Axis {
    python::Expression block;
    python::Expression work;  ///< The grid is this over the divisors, rounded up.
    std::vector<python::Expression> divisors;
  };

  Axis axis_of(const Field& kernel, std::size_t index, const Shape& size) const;

  python::Names names_;
  bool divides_problem_;
  bool cooperative_;
  std::vector<Axis> axes_;
  std::vector<python::Expression> shared_bytes_;  ///< The dynamic shared memory is their sum.
  std::vector<python::Expression> cluster_;
};

bool follows_the_size(const std::string& expression);

}  // namespace tilewright
