#include "cli/jobs/permute_files.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/operations.hpp"
#include "kernels/permute/detail/plan.hpp"

namespace tilewright {
namespace {

constexpr Index widest_element = 16;
// A larger tile has longer runs on the disk. But reading and writing overlap only from the second
// tile on, so a file is cut into a few tiles even if it fits the memory, unless they would be
// small.
constexpr std::size_t tiles_to_overlap = 8;
constexpr std::size_t small_tile = 64 * mib;

}  // namespace

PermuteParams permutation_of(const NpyHeader& header, const AxisOrder& order) {
  if (!header.fortran_order) return merged(dense_axes(header.shape, order), nullptr, nullptr, 1);
  // An array in Fortran order lies as the one with its axes reversed does in C order.
  AxisOrder mirrored = order;
  for (int& axis : mirrored) axis = order.size() - 1 - axis;
  return merged(dense_axes({header.shape.rbegin(), header.shape.rend()}, mirrored), nullptr,
                nullptr, 1);
}

void add_permute_pass(FileJob& job, const NpyFile& array, const PermuteParams& whole,
                      const NpyHeader& result) {
  // An element of a size that no kernel has, such as a 12-byte structure, is an innermost axis of
  // smaller ones.
  const Index bytes = std::gcd(array.header.type.bytes, widest_element);
  const Index parts = array.header.type.bytes / bytes;
  AxisList axes = {{parts, 1, 1}};
  for (const PermuteAxis& axis : std::span(whole.axis, whole.rank))
    axes.push_back({axis.length, axis.in_stride * parts, axis.out_stride * parts});
  const ElementType& type = element_type(dtype_of_size(bytes));
  const Arguments tensors = tensor_arguments(merged(axes, nullptr, nullptr, type.bytes), type);

  const std::size_t limit = job.limit_to_divide(result.data_bytes());
  const std::size_t tile_bytes =
      std::min(limit / (pass_streams * PermutePlan::slots_per_stream) / 256 * 256,
               std::max(result.data_bytes() / tiles_to_overlap, small_tile));
  const auto chunk = static_cast<Index>(std::sqrt(tile_bytes / bytes));
  const Matrix flat = dense(1, tensors[0].cols);
  job.add_on_device({"permute",
                     std::make_unique<PermutePlan>(Budget{tensors, limit, pass_streams, chunk}),
                     {matrix_in(array, flat, bytes)},
                     job.output(result, flat, bytes)},
                    borrowed(permute_operation()), std::string(type.name));
}

}  // namespace tilewright
