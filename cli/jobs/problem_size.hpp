#pragma once

#include "io/npy.hpp"
#include "user/t1/t1_file.hpp"

namespace tilewright {

struct InputArray {
  std::string name;
  Field argument;
  const NpyFile* file;
};

/// The `ProblemSize` at which each input has its argument's `Size`, and rows of its `RowSize`. If
/// `asked` is not empty, it must be that. Throws InputError if there is none, or several.
Shape problem_size_for(const T1File& file, const std::vector<InputArray>& inputs,
                       const Shape& asked);

}  // namespace tilewright
