#include "cli/jobs/permute_files.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/operations.hpp"
#include "kernels/permute/detail/plan.hpp"

namespace tilewright {
namespace {

constexpr Index widest_element = 16;
// A larger tile has longer runs on the disk, but reads and writes overlap only from the second tile
// on. So even a file that fits in memory is cut into a few tiles, unless they would be small.
constexpr std::size_t tiles_to_overlap = 8;
constexpr std::size_t small_tile = 64 * mib;

/// The caller sets the pass's target, which must have the shape and element size of its source.
Pass permute_pass(const FileJob& job, const NpyFile& array, const PermuteParams& whole) {
  // An element of a size that no kernel has, such as a 12-byte structure, is an innermost axis of
  // smaller ones.
  const Index bytes = std::gcd(array.header.type.bytes, widest_element);
  const Index parts = array.header.type.bytes / bytes;
  AxisList axes = {{parts, 1, 1}};
  for (const PermuteAxis& axis : std::span(whole.axis, whole.rank))
    axes.push_back({axis.length, axis.in_stride * parts, axis.out_stride * parts});
  const ElementType& type = element_type(dtype_of_size(bytes));
  const Arguments tensors = tensor_arguments(merged(axes, nullptr, nullptr, type.bytes), type);

  const std::size_t limit = job.limit_to_divide(array.header.data_bytes());
  const std::size_t tile_bytes =
      std::min(limit / (pass_streams * PermutePlan::slots_per_stream) / 256 * 256,
               std::max(array.header.data_bytes() / tiles_to_overlap, small_tile));
  const auto chunk = static_cast<Index>(std::sqrt(tile_bytes / bytes));
  return {"permute",
          std::make_unique<PermutePlan>(Budget{tensors, limit, pass_streams, chunk}),
          {matrix_in(array, dense(1, tensors[0].cols), bytes)},
          {}};
}

}  // namespace

PermuteParams permutation_of(const NpyHeader& header, const AxisOrder& order) {
  if (!header.fortran_order) return merged(dense_axes(header.shape, order), nullptr, nullptr, 1);
  // An array in Fortran order has the same bytes as its full transpose in C order.
  AxisOrder mirrored = order;
  for (int& axis : mirrored) axis = order.size() - 1 - axis;
  return merged(dense_axes({header.shape.rbegin(), header.shape.rend()}, mirrored), nullptr,
                nullptr, 1);
}

void add_permute_pass(FileJob& job, const NpyFile& array, const PermuteParams& whole,
                      const NpyHeader& result) {
  Pass pass = permute_pass(job, array, whole);
  const Index bytes = pass.sources[0].element_bytes;
  pass.target = job.output(result, dense(1, pass.sources[0].cols), bytes);
  job.add_on_device(std::move(pass), borrowed(permute_operation()),
                    std::string(dtype_of_size(bytes)));
}

FileMatrix in_c_order(FileJob& job, const NpyFile& array, const Matrix& shape) {
  FileMatrix bytes = matrix_in(array, shape, 1);
  if (!array.header.fortran_order) return bytes;
  AxisOrder unchanged;
  for (int axis = 0; axis < std::ssize(array.header.shape); ++axis) unchanged.push_back(axis);
  const PermuteParams whole = permutation_of(array.header, unchanged);
  if (whole.rank <= 1) return bytes;

  Pass pass = permute_pass(job, array, whole);
  pass.purpose = "put " + array.name + " into C order";
  pass.target = job.scratch(pass.sources[0], pass.sources[0].cols);
  pass.compute = [host = std::make_shared<Context>(ContextOptions{.device = cpu_device}),
                  dtype = dtype_of_size(pass.target.element_bytes)](const Arguments& tiles) {
    detail::Runtime::of(*host).run(permute_operation(), dtype, tiles, {});
  };
  bytes = {pass.target.file, pass.target.name, 0, shape.rows, shape.cols, 1};
  job.add(std::move(pass));
  return bytes;
}

}  // namespace tilewright
