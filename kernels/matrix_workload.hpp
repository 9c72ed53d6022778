#pragma once

#include "kernels/guarded_matrix.hpp"
#include "kernels/matrix_operation.hpp"

namespace tilewright {

/// The guarded operands of a matrix problem. Each operation adds its inputs and its check.
class MatrixWorkload : public Workload {
 public:
  MatrixWorkload(const MatrixOperation& operation, Problem problem, Device& device);

  /// A job reads this each time that it runs, because a check may vary alpha and beta.
  const Operands& operands() const { return operands_; }

  Job job(const Config& config) final;
  std::string bottleneck() const final { return bottleneck_; }
  double predict_ms(const Config& config) final;
  Timeline trace(const Config& config) final;
  /// The operands' own bytes, up and down at once.
  Job link() const;

 protected:
  /// Runs the job to its end, and says so if it wrote outside its output.
  std::optional<std::string> run_guarded(const Job& job, Stream& stream);

  const MatrixOperation& operation_;
  Problem problem_;
  Device& device_;
  int element_bytes_;
  Operands operands_;
  GuardedMatrix a_;
  GuardedMatrix b_;
  GuardedMatrix c_;

 private:
  std::string bottleneck_;
};

}  // namespace tilewright
