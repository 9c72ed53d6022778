#pragma once

#include <deque>
#include <set>
#include <tuple>
#include <vector>

#include "runtime/core/guarded_matrix.hpp"
#include "runtime/core/matrix_operation.hpp"
#include "tuner/measure/workload.hpp"

namespace tilewright {

/// The arguments of a matrix problem, with guard bytes around them. Each operation supplies its
/// inputs and its check of an output. Checksums show that the inputs are unchanged, and save
/// checking the same output twice.
class MatrixWorkload : public Workload {
 public:
  MatrixWorkload(const MatrixOperation& operation, Problem problem, Device& device);

  /// A job reads this each time that it runs, because a check may vary the scalars.
  const Arguments& arguments() const { return arguments_; }

  Job job(const Config& config) final;
  std::optional<std::string> check(const Job& job, Stream& stream) override;
  void clear_output() final;
  std::optional<std::string> check_output() final;
  /// Fresh inputs get a new seed. Any random inputs will do for timing, so it never goes back.
  void use_inputs(InputSet inputs) final;
  std::string bottleneck() const final { return bottleneck_; }
  double predict_ms(const Config& config) final;
  Timeline trace(const Config& config) final;
  /// The PCIe ceiling: a job that only uploads and downloads the arguments' bytes, both at once.
  Job pcie_ceiling() const;

 protected:
  /// Fills the inputs, or the output if the operation is in place, from `seed_`.
  virtual void write_inputs() = 0;
  /// Gives the output what it must hold before a run that is not in place.
  virtual void write_output() { out().poison(); }
  /// What is wrong with the output, if anything.
  virtual std::optional<std::string> judge_output() = 0;

  bool in_place() const { return in_place_; }
  /// The first argument, and the output. In place they are the same.
  GuardedMatrix& in() { return matrices_.front(); }
  GuardedMatrix& out() { return matrices_[arguments_.output_index()]; }
  /// Calls `write_inputs`, and takes note of what they hold.
  void renew_inputs();
  /// Runs the job once on the inputs as they are, and checks it.
  std::optional<std::string> run_checked(const Job& job, Stream& stream);

  const MatrixOperation& operation_;
  Problem problem_;
  Device& device_;
  int element_bytes_;
  Arguments arguments_;
  std::deque<GuardedMatrix> matrices_;  ///< One for each argument.
  std::uint64_t seed_ = 0;              ///< A multiple of 4, so that an operation may add up to 3.
  std::int64_t runs_ = 0;  ///< Runs since the inputs were written. In place, they compound.

 private:
  using Checksums = std::vector<std::uint64_t>;

  Checksums input_checksums();

  bool in_place_ = arguments_.reads_output();

  std::optional<Checksums> inputs_;  ///< None while they have yet to be written.
  /// The runs that have passed: their seed, the checksums of their inputs and output, and their
  /// count if that matters.
  std::set<std::tuple<std::uint64_t, Checksums, std::uint64_t, std::int64_t>> right_outputs_;
  std::string bottleneck_;
};

}  // namespace tilewright
