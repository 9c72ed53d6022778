#pragma once

#include <string>

#include "kernels/map/detail/function.hpp"
#include "runtime/core/matrix_operation.hpp"

namespace tilewright {

/// What a function is tuned on.
struct MapInputs {
  MapArguments arguments{};
  /// Whole elements, which are repeated. Without any, random floats are used.
  std::string sample{};
};

/// The first elements of a `.npy` file. Throws InputError if they do not suit the function.
std::string read_sample(const CheckedFunction& function, const std::filesystem::path& path);

/// `map`, for one function. Its matrices are of bytes, with a row for each element.
class MapOperation : public MatrixOperation {
 public:
  explicit MapOperation(CheckedFunction function, MapInputs inputs = {});

  const CheckedFunction& function() const { return function_; }
  const MapInputs& inputs() const { return inputs_; }

  Problem complete(Problem problem, const DeviceInfo& device) const final;
  /// The input and the output. The scalars are left to the caller.
  Arguments arguments_over(const void* in, void* out, Index count) const;
  Arguments arguments(const Problem& problem) const final {
    return arguments_over(nullptr, nullptr, problem.shape[0]);
  }
  KernelParams bind(const Arguments& arguments) const final;
  Sides sides(const Arguments& arguments) const final { return {arguments.output().rows}; }
  int bytes_of(std::string_view /*dtype*/) const final { return 1; }
  int alignment_of(std::string_view dtype) const final;

  KernelSource source(const Variant& step, const Config& config,
                      const Problem& problem) const override;
  std::string inputs_hash() const final { return inputs_hash_; }
  double distance(const Problem& wanted, const Problem& stored) const final;
  Work work(const Problem& problem) const final;
  std::unique_ptr<Workload> workload(const Problem& problem, Device& device) const final;

 private:
  SourceFiles source_files(const Variant& /*variant*/) const final { return function_.files; }
  Index default_side(const Problem& problem, const DeviceInfo& device) const final;
  Index largest_chunk(const Problem& problem, std::size_t limit) const final;
  std::unique_ptr<Plan> make_plan(const Budget& budget) const final;

  CheckedFunction function_;
  MapInputs inputs_;
  std::string inputs_hash_;
};

}  // namespace tilewright
