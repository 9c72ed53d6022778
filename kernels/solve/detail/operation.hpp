#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "kernels/solve/detail/tables.hpp"
#include "runtime/core/matrix_operation.hpp"

namespace tilewright::detail {

/// `solve`, for one matrix. A problem's shape is the matrix's rows, its factors' nonzeros and the
/// number of right-hand sides, so what was tuned is found again by structure, wherever the file is.
class SolveOperation final : public MatrixOperation,
                             public std::enable_shared_from_this<SolveOperation> {
 public:
  /// Without factors, it has a generated network's, which are made when they are first needed.
  explicit SolveOperation(std::optional<sparse::Lu> lu = {}, std::string label = "network",
                          std::optional<sparse::Columns> matrix = {});

  const sparse::Lu& lu() const;
  /// What was factored, if it was kept to measure errors with.
  const std::optional<sparse::Columns>& matrix() const { return matrix_; }
  /// For the public call. A shared pointer must own this operation.
  Factors factors() const { return Factors(shared_from_this()); }
  /// What benchmarks call the matrix.
  const std::string& label() const { return label_; }

  /// Also takes COUNT and ROWSxCOUNT for a shape.
  Problem complete(Problem problem, const DeviceInfo& device) const override;
  std::vector<Space> spaces(const Problem& problem, const DeviceInfo& device) const override;
  Arguments arguments(const Problem& problem) const override;
  KernelParams bind(const Arguments& arguments) const override;
  Sides sides(const Arguments& arguments) const override;
  std::span<const std::byte> table(const Config& config) const override;
  Launch assemble(const Assembly& assembly, const Matrix& kept) const override;

  std::string inputs_hash() const override;
  Work work(const Problem& problem) const override;
  std::unique_ptr<Workload> workload(const Problem& problem, Device& device) const override;

 private:
  bool has_data_for(const Problem& problem) const final;
  using TableKey = std::tuple<bool, int, int, Index>;

  /// Made once for all configurations that share it, and kept.
  const sparse::Table& table_for(const Config& config) const;
  Index default_side(const Problem& problem, const DeviceInfo& device) const override;
  Index largest_chunk(const Problem& problem, std::size_t limit) const override;
  std::unique_ptr<Plan> make_plan(const Budget& budget) const override;

  std::string label_;
  std::optional<sparse::Columns> matrix_;
  mutable std::once_flag factored_;
  mutable std::optional<sparse::Lu> lu_;
  mutable Index nonzeros_ = 0;
  mutable std::mutex mutex_;
  mutable std::string hash_;
  mutable std::map<TableKey, sparse::Table> tables_;
};

/// B and X, with a vector in each column.
Arguments solve_arguments(const Matrix& b, const Matrix& x);

}  // namespace tilewright::detail
