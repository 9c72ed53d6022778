#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "cli/jobs/jobs.hpp"
#include "cli/jobs/panel_plan.hpp"
#include "cli/jobs/permute_files.hpp"
#include "kernels/operations.hpp"
#include "kernels/transpose/detail/plan.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

constexpr Index largest_element = gib;

/// For element sizes that no kernel takes, such as 12 bytes. It is slow, but faster than a disk.
void transpose_any_size(const Matrix& in, const Matrix& out, Index bytes) {
  constexpr Index band = 32;
  const auto at = [bytes](const Matrix& matrix, Index row, Index col) {
    return static_cast<std::byte*>(matrix.data) + offset_of(matrix, row, col) * bytes;
  };
#pragma omp parallel for collapse(2) if (elements(in) * bytes > Index{mib})
  for (Index top = 0; top < in.rows; top += band) {
    for (Index col = 0; col < in.cols; ++col) {
      for (Index row = top; row < std::min(top + band, in.rows); ++row) {
        std::memcpy(at(out, col, row), at(in, row, col), bytes);
      }
    }
  }
}

/// As many tiles as the budget gives, but of one size, so that no read is short and no rank idle.
Matrix even_tile(const Budget& budget) {
  const Matrix& whole = budget.arguments[0];
  const auto evened = [](Index length, Index side) {
    constexpr Index aligned = 64;
    return std::min(side, round_up(divide_up(length, divide_up(length, side)), aligned));
  };
  const Matrix largest = TransposePlan(budget).tile_shapes()[0];
  return dense(evened(whole.rows, largest.rows), evened(whole.cols, largest.cols));
}

void add_transpose_passes(FileJob& job, FileMatrix from, const FileMatrix& to) {
  const Matrix whole = dense(from.rows, from.cols);
  const Index bytes = from.element_bytes;
  const std::size_t limit = job.limit_to_divide(from.bytes());
  const Index room = std::max<Index>(
      1, limit / (pass_streams * TransposePlan::slots_per_stream) / 256 * 256 / bytes);
  const std::string_view dtype = dtype_of_size(bytes);
  const ElementType type =
      dtype.empty() ? opaque_type(static_cast<int>(bytes)) : element_type(dtype);
  const Budget budget = {{{whole, type}, {dense(to.rows, to.cols), type, Use::write}},
                         limit,
                         pass_streams,
                         static_cast<Index>(std::sqrt(room))};
  // Ranks that divided a panel's strips would each read all of it.
  std::unique_ptr<Plan> plan = job.shard_sizes().size() == 1 ? PanelPlan::make(budget) : nullptr;
  const bool in_panels = plan != nullptr;
  if (!in_panels) plan = std::make_unique<TransposePlan>(even_tile(budget), budget);

  // A strip of whole columns has as many bytes as the rows that it turns into. So the output file
  // can hold the strips, and each is then transposed in place.
  const Arguments tile = plan->tile_shapes();
  const Index strip_cols = room / whole.rows;
  if (!in_panels &&
      worth_regrouping(from, strip_cols, std::min(run_bytes(from, tile[0]), run_bytes(to, tile[1])),
                       limit)) {
    const FileMatrix strips = {to.file,   to.name, to.offset, from.rows,
                               from.cols, bytes,   strip_cols};
    job.add(copy_pass("regroup into strips", from, strips, limit));
    from = strips;
    plan = std::make_unique<TransposePlan>(dense(whole.rows, strip_cols), budget);
  }

  Pass pass = {"transpose", std::move(plan), {from}, to};
  if (!dtype.empty()) {
    job.add_on_device(std::move(pass), borrowed(transpose_operation()), std::string(dtype));
  } else {
    pass.compute = [bytes](const Arguments& tiles) {
      transpose_any_size(tiles[0], tiles[1], bytes);
    };
    job.add(std::move(pass));
  }
}

}  // namespace

void plan_transpose(FileJob& job, const std::filesystem::path& input, bool in_place,
                    const std::vector<int>& axes) {
  const NpyFile& array = in_place ? job.open_output() : job.open(input);
  if (!in_place) job.protect(input, "give it another name, or use --in-place");
  const Shape& shape = array.header.shape;
  const Index bytes = array.header.type.bytes;
  const AxisOrder order = checked_axes(axes, shape.size());
  if (bytes > largest_element)
    throw InputError(array.name + " has elements over the limit of 1 GiB");
  NpyHeader result = {array.header.type, false, {}};
  for (const int axis : order) result.shape.push_back(shape[axis]);

  if (result.data_bytes() > 0) {
    const PermuteParams params = permutation_of(array.header, order);
    if (const auto matrices = as_transpose(params)) {
      add_transpose_passes(job, matrix_in(array, matrices->first, bytes),
                           job.output(result, matrices->second, bytes));
      return;
    }
    if (params.rank > 1) return add_permute_pass(job, array, params, result);
  }
  // With one axis left after merging, the bytes already lie as the result's will.
  const Matrix flat = dense(1, static_cast<Index>(result.data_bytes()));
  const FileMatrix to = job.output(result, flat, 1);
  if (flat.cols > 0)
    job.add(copy_pass("copy", matrix_in(array, flat, 1), to, job.limit_to_divide(flat.cols)));
}

}  // namespace tilewright
