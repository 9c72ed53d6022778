#pragma once

#include <map>
#include <vector>

#include "kernels/detail/matrix_workload.hpp"
#include "kernels/gemm/detail/arguments.hpp"
#include "kernels/gemm/detail/number.hpp"

namespace tilewright {

/// Checks a GEMM by Freivalds' test: C x against A (B x), for a probe vector x with no zero in it.
/// That covers every element of C at the cost of reading it.
class GemmWorkload final : public MatrixWorkload {
 public:
  GemmWorkload(const MatrixOperation& operation, const Problem& problem, Device& device);

  Job ceiling() override;
  Job traffic_ceiling() override;
  std::optional<std::string> check(const Job& job, Stream& stream) override;
  /// Checks only on uniform inputs, for another library that may round its partial sums.
  std::optional<std::string> check_within_rounding(const Job& job, Stream& stream) {
    return check_on(Inputs::uniform, job, stream);
  }

 private:
  enum class Inputs {
    ternary,  ///< From {-1, 0, 1}. Nothing rounds, so one lost term shows at any k.
    uniform,  ///< From (-1, 1), with full mantissas. Arithmetic of too low a precision shows.
  };

  /// Calls `fill`, or else copies what that wrote the last time for these inputs.
  void fill_once(GuardedMatrix& matrix, const std::function<void()>& fill);
  void write_inputs() override;
  void write_output() override;
  std::optional<std::string> judge_output() override;
  std::optional<std::string> check_on(Inputs inputs, const Job& job, Stream& stream);
  double element_tolerance() const;
  std::vector<double> times(GuardedMatrix& matrix, const std::vector<double>& vector) const;

  GuardedMatrix& a_ = matrices_[gemm_a];
  GuardedMatrix& b_ = matrices_[gemm_b];
  GuardedMatrix& c_ = matrices_[gemm_c];
  const NumberFormat& format_;
  std::vector<double> probe_;
  Inputs kind_ = Inputs::uniform;
  std::map<std::pair<Inputs, std::uint64_t>, std::vector<double>> expected_;  ///< C x, by seed.
  std::map<std::pair<Inputs, const GuardedMatrix*>, Memory> copies_;
  std::uint64_t seed_of_copies_ = 0;
};

}  // namespace tilewright
