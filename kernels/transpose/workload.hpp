#pragma once

#include "kernels/matrix_workload.hpp"

namespace tilewright {

/// Checks a transpose, in place or not, bit for bit. The input is random bits made from each
/// element's position, so every output element is compared with no second matrix to hold.
class TransposeWorkload final : public MatrixWorkload {
 public:
  TransposeWorkload(const MatrixOperation& operation, const Problem& problem, Device& device);

  Job ceiling() override;
  std::optional<std::string> check(const Job& job, Stream& stream) override;

 private:
  bool in_place() const { return elements(operands_.a) == 0; }
  void write_input();
};

}  // namespace tilewright
