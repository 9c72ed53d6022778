#pragma once

#include "kernels/transpose/detail/workload.hpp"

namespace tilewright {

/// Has the input and the ceiling of a transpose, and checks a permutation bit for bit.
class PermuteWorkload final : public TransposeWorkload {
 public:
  using TransposeWorkload::TransposeWorkload;

 private:
  std::optional<std::string> judge_output() override;
};

}  // namespace tilewright
