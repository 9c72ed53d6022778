#include "kernels/solve/variants.hpp"

#include <algorithm>
#include <bit>

#include "kernels/solve/detail/packet.cuh"

namespace tilewright::sparse {
namespace {

/// Enough to fill any GPU. Grid-stride loops cover the rest.
constexpr Index ample_blocks = 4096;

Geometry grid_stride(Index items, Index threads) {
  return {std::min(divide_up(items, threads), 16 * ample_blocks), threads};
}

bool power_of_two(Index value, Index least, Index most) {
  return value >= least && value <= most && std::has_single_bit(static_cast<std::uint64_t>(value));
}

bool whole_warps(const Config& config) { return config["threads"] % warp_size == 0; }

Geometry level_geometry(const Config& config, const SolveParams& params, Index width, Index lanes) {
  const Index groups = divide_up(params.x.cols, width);
  const Index wanted = divide_up(params.part.most_rows * width * lanes, config["threads"]);
  const Index parts = std::min(wanted, ample_blocks / std::max<Index>(groups, 1));
  return {groups * std::max<Index>(parts, 1), config["threads"]};
}

/// Every variant also depends on the host code that lays out its table.
std::vector<std::string> with_table_files(std::vector<std::string> files) {
  files.insert(files.end(), {"kernels/solve/detail/tables.cpp", "kernels/solve/detail/phases.cpp"});
  return files;
}

Variant cpu() {
  return {.name = "cpu",
          .summary = "gives each thread a panel of vectors, which stays in its cache",
          .file = "kernels/solve/cpu_panels.cpp",
          .parameters = {{"vectors", {1, 4, 8, 16}}},
          .constraint =
              [](const Config& config, int /*bytes*/) {
                return config["vectors"] == 1 || power_of_two(config["vectors"], 4, 16);
              },
          .run_on_host = solve_on_cpu,
          .scratch = scratch_for_panels,
          .other_files = with_table_files({})};
}

Variant column() {
  return {.name = "column",
          .summary = "launches a kernel for each column",
          .file = "kernels/solve/column.cuh",
          .parameters = {{"threads", {128}}},
          .kernel = "solve_column",
          .geometry =
              [](const Config& config, const SolveParams& params, int /*bytes*/) {
                return grid_stride(params.part.term_count * params.x.cols, config["threads"]);
              },
          .other_files = with_table_files({place_step().file})};
}

Variant levels() {
  return {
      .name = "levels",
      .summary = "solves independent rows together, with a barrier between levels",
      .file = "kernels/solve/levels.cuh",
      .parameters = {{"threads", {1024, 256}}, {"lanes", {4, 1}}, {"spread", {4096, 512}}},
      .constraint =
          [](const Config& config, int /*bytes*/) {
            return whole_warps(config) && power_of_two(config["lanes"], 1, warp_size);
          },
      .kernel = "solve_levels",
      .geometry = [](const Config& config, const SolveParams& params,
                     int /*bytes*/) { return level_geometry(config, params, 1, config["lanes"]); },
      .other_files = with_table_files({place_step().file})};
}

Variant batched() {
  return {
      .name = "batched",
      .summary = "runs its threads across the right-hand sides",
      .file = "kernels/solve/batched.cuh",
      .parameters = {{"threads", {1024, 256}}, {"vectors", {4, 16, 32}}, {"spread", {4096, 512}}},
      .constraint =
          [](const Config& config, int /*bytes*/) {
            return whole_warps(config) && power_of_two(config["vectors"], 1, warp_size);
          },
      .kernel = "solve_batched",
      .geometry =
          [](const Config& config, const SolveParams& params, int /*bytes*/) {
            return level_geometry(config, params, config["vectors"], 1);
          },
      .other_files = with_table_files({place_step().file})};
}

bool packets_fit_registers(const Config& config, int /*bytes*/) {
  const Index depth = config["depth"];
  const Index vectors = config["vectors"];
  const Index registers = 2 * config["ahead"] * (5 * depth / 2 + 1) + 6 * vectors + 14;
  return whole_warps(config) && power_of_two(depth, 2, 4) && power_of_two(vectors, 1, 8) &&
         config["ahead"] <= max_prefetch &&
         registers * config["threads"] * blocks_per_sm(config["threads"]) <= 65536;
}

Geometry shared_geometry(const Config& config, const SolveParams& params, int bytes) {
  constexpr Index full_launch = 128;  // With more blocks, L2 prefetching gains nothing.
  constexpr Index most_helpers = 32;
  const Index solvers = divide_up(params.x.cols, config["vectors"]);
  const Index wanted = std::min(most_helpers, divide_up(params.table.cols, 32 * config["threads"]));
  return {solvers + (solvers > 0 && solvers + wanted <= full_launch ? wanted : 0),
          config["threads"],
          static_cast<std::size_t>((params.x.rows + spare_slots) * config["vectors"] * bytes)};
}

Variant block() {
  return {
      .name = "block",
      .summary = "keeps its vectors in shared memory, and its next terms in registers",
      .file = "kernels/solve/block.cuh",
      .parameters = {{"threads", {1024, 512}},
                     {"vectors", {1, 2, 4}},
                     {"depth", {2, 4}},
                     {"ahead", {2, 1}}},
      .constraint = packets_fit_registers,
      // No GPU's shared memory holds more rows, and a packet's 16-bit indices cover these.
      .applies = [](const SolveParams& params, int /*bytes*/) { return params.x.rows <= 32768; },
      .kernel = "solve_block",
      .geometry = shared_geometry,
      .other_files = with_table_files({"kernels/solve/detail/packets.cpp"})};
}

Variant inverse() {
  Variant variant = block();
  variant.name = "inverse";
  variant.summary = "also inverts runs of narrow levels, where a residual check allows it";
  variant.file = "kernels/solve/inverse.cuh";
  variant.kernel = "solve_inverse";
  variant.parameters.push_back({"fill", {1024, 512, 4096}});
  return variant;
}

}  // namespace

Variant place_step() {
  return {.name = "place",
          .summary = "puts B into X's slots",
          .file = "kernels/solve/detail/place.cuh",
          .parameters = {},
          .kernel = "solve_place",
          .geometry = [](const Config& /*config*/, const SolveParams& params, int /*bytes*/) {
            return grid_stride(elements(params.x), 256);
          }};
}

std::vector<Variant> solve_variants() {
  return {cpu(), column(), levels(), batched(), block(), inverse()};
}

}  // namespace tilewright::sparse
