// The operations on `.npy` files. Each checks its inputs and adds its passes to an empty job, or
// throws InputError.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cli/jobs/file_job.hpp"
#include "kernels/map/detail/function.hpp"
#include "tilewright/gemm.hpp"

namespace tilewright {

/// The output is in C order, with the input's type. `in_place` says that it is the input. `axes`
/// have the meaning of NumPy's `transpose`, so an empty list reverses the axes.
void plan_transpose(FileJob& job, const std::filesystem::path& input, bool in_place,
                    const std::vector<int>& axes = {});

/// As NumPy's `@`, for vectors and matrices of any float types. Unless beta is 0, the output's file
/// holds the C to add to.
void plan_gemm(FileJob& job, const std::filesystem::path& a, const std::filesystem::path& b,
               const GemmOptions& options);

struct MapRequest {
  std::filesystem::path function;
  std::filesystem::path input;
  MapArguments arguments{};
  /// In NumPy's notation. By default it is what the function returns.
  std::optional<std::string> output_type{};
};

/// The output has the input's shape and storage order.
void plan_map(FileJob& job, const MapRequest& request);

}  // namespace tilewright
