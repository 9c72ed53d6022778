#include "kernels/map/detail/operation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "io/file_matrix.hpp"
#include "io/hash.hpp"
#include "kernels/map/detail/params.cuh"
#include "kernels/map/detail/plan.hpp"
#include "kernels/map/detail/workload.hpp"
#include "kernels/operations.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

constexpr Index longest_sample = 16 * mib;

Variant elementwise() {
  return {.name = "elementwise",
          .summary = "gives each thread one element",
          .file = "kernels/map/elementwise.cuh",
          .parameters = {{"threads", {256, 128, 512}}},
          .kernel = "map_elementwise",
          .geometry = [](const Config& config, const MapParams& params, int /*bytes*/) {
            return Geometry{divide_up(params.count, config["threads"]), config["threads"]};
          }};
}

}  // namespace

std::string read_sample(const CheckedFunction& function, const std::filesystem::path& path) {
  const NpyFile array(path);
  function.require_input(array);
  const Index size = function.signature.in.bytes;
  const Index count = std::min<Index>(array.header.elements(), divide_up(longest_sample, size));
  if (count == 0) throw InputError(array.name + " is empty: give a sample with elements in it");
  std::string sample(count * size, '\0');
  FileMatrix{&array.file, array.name, array.data_offset, 1, count, size}.read(
      {0, 0, 1, count, sample.data(), count}, [](std::size_t) {});
  return sample;
}

MapOperation::MapOperation(CheckedFunction function, MapInputs inputs)
    : MatrixOperation(kernel_files(), {.name = "map",
                                       .dtypes = {function.name},
                                       .shape_form = "N",
                                       .chunk_meaning = "KiB a stream",
                                       .variants = {elementwise()},
                                       .tile_variants = {elementwise()},
                                       .tunes_tile_variants = true}),
      function_(std::move(function)),
      inputs_(std::move(inputs)) {
  Hash hash;
  for (const auto& argument : inputs_.arguments)
    std::visit([&](auto value) { hash.add(fmt::format("{}", value)); }, argument);
  inputs_hash_ = hash.add(inputs_.sample).hex();
}

Problem MapOperation::complete(Problem problem, const DeviceInfo& device) const {
  if (problem.dtype.empty()) problem.dtype = function_.name;
  return MatrixOperation::complete(std::move(problem), device);
}

Arguments MapOperation::arguments_over(const void* in, void* out, Index count) const {
  const Index in_bytes = function_.signature.in.bytes;
  const Index out_bytes = function_.signature.out.bytes;
  return {{{const_cast<void*>(in), count, in_bytes, in_bytes}, opaque_type(1)},
          {{out, count, out_bytes, out_bytes}, opaque_type(1), Use::write}};
}

KernelParams MapOperation::bind(const Arguments& arguments) const {
  const ArrayArgument& out = arguments[1];
  MapParams params = {arguments[0].data, out.data, out.rows, out.first_row};
  std::ranges::copy(arguments.scalars, params.scalars);
  return params;
}

int MapOperation::alignment_of(std::string_view /*dtype*/) const {
  return std::max(function_.signature.in.alignment, function_.signature.out.alignment);
}

KernelSource MapOperation::source(const Variant& /*step*/, const Config& config,
                                  const Problem& /*problem*/) const {
  return function_.kernel(config["threads"]);
}

// A chunk is counted in bytes, so one function's configuration is a fair guess for another.
double MapOperation::distance(const Problem& wanted, const Problem& stored) const {
  if (stored.shape.size() != 1) return std::numeric_limits<double>::infinity();
  const double ratio =
      (static_cast<double>(wanted.shape[0]) + 1) / (static_cast<double>(stored.shape[0]) + 1);
  return std::abs(std::log2(ratio)) + (wanted.dtype == stored.dtype ? 0 : 8);
}

Work MapOperation::work(const Problem& problem) const {
  return {.bytes = static_cast<double>(resident_bytes(problem))};
}

std::unique_ptr<Workload> MapOperation::workload(const Problem& problem, Device& device) const {
  return std::make_unique<MapWorkload>(*this, problem, device);
}

Index MapOperation::default_side(const Problem& problem, const DeviceInfo& device) const {
  const std::size_t limit = std::min(problem.memory_limit.value_or(0), gib);
  return divide_up(std::max({4 * device.l2_bytes, 4 * limit, 256 * mib}),
                   function_.signature.in.bytes);
}

// Copies gain nothing beyond 32 MiB, and overlap needs a dozen runs or more.
Index MapOperation::largest_chunk(const Problem& problem, std::size_t limit) const {
  const std::size_t overlaps = std::clamp(resident_bytes(problem) / 16, mib, 32 * mib);
  return std::bit_floor(std::min(limit / 4, overlaps) / kib);
}

std::unique_ptr<Plan> MapOperation::make_plan(const Budget& budget) const {
  return std::make_unique<SlabPlan>(map_plan(budget));
}

const MatrixOperation& map_operation() {
  static const MapOperation operation(built_in_function());
  return operation;
}

}  // namespace tilewright
