#include "kernels/gemm/detail/model.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/core/matrix.hpp"

namespace tilewright {
namespace {

constexpr Index band_rows = 2048;  // As in tile_scheduler.cuh.

/// What one SM does in a cycle, and how long that is. A GPU that is not installed reports no rates,
/// and gets typical ones.
struct Rates {
  explicit Rates(const DeviceInfo& device)
      : processors(std::max(1, device.processors)),
        float_flops(device.capability <= 80 ? 128 : 256) {
    const PeakRates& peaks = device.peaks;
    if (peaks.bytes <= 0 || peaks.float_flops <= 0) return;
    hertz = peaks.float_flops / float_flops / processors;
    double_share = peaks.double_flops / peaks.float_flops;
    memory_bytes = peaks.bytes / hertz / processors;
  }

  /// Only data-centre GPUs are fast on doubles, and they also have the larger tensor cores.
  double flops(Units units, int element_bytes) const {
    const bool data_centre = double_share > 0.25;
    if (units == Units::half_tensor_cores) return float_flops * (data_centre ? 16 : 4);
    if (units == Units::double_tensor_cores)
      return float_flops * double_share * (data_centre ? 2 : 1);
    return float_flops * (element_bytes == 8 ? double_share : 1);
  }

  int processors;
  double float_flops;
  double hertz = 1.98e9;
  double double_share = 0.5;
  double memory_bytes = 12.8;
};

/// The first bytes cost more, because they evict what earlier kernels left in the L2.
double traffic_cycles(double bytes, const DeviceInfo& device, const Rates& rates) {
  return (bytes + 0.7 * std::min(bytes, static_cast<double>(device.l2_bytes))) /
         (0.93 * rates.memory_bytes * rates.processors);
}

/// One launch, in the terms that both the SMs' and the memory's time need.
struct Launched {
  const TiledKernel& kernel;
  const GemmParams& x;
  const DeviceInfo& device;
  const Rates& rates;
  Index depth;  ///< Values of k for each block.

  Index split_k = depth == 0 ? 1 : divide_up(x.a.cols, depth);
  Index down = divide_up(x.c.rows, kernel.tile_m);
  Index across = divide_up(x.c.cols, kernel.tile_n);
  /// An SM's shared memory is the limit for one block, plus the 1 KiB that each block reserves.
  Index resident = std::clamp<Index>(
      static_cast<Index>((device.shared_bytes_per_block + 1024) / (kernel.shared_bytes + 1024)), 1,
      kernel.most_resident);
  double bytes = kernel.element_bytes;
  double sum_bytes = kernel.units == Units::double_tensor_cores ? 8 : std::max(4.0, bytes);
  double rows = static_cast<double>(std::min(x.c.rows, kernel.tile_m));
  double cols = static_cast<double>(std::min(x.c.cols, kernel.tile_n));

  double is_unaligned(const Matrix& matrix) const {
    return rows_aligned(matrix, kernel.element_bytes) ? 0 : 1;
  }

  /// What a block loads of one operand. A row shorter than a vector costs a whole one.
  double loaded_bytes(double width, Index tile_width, bool k_contiguous) const {
    const bool in_vectors = !k_contiguous && tile_width * bytes >= 16;
    return std::max(width * bytes, in_vectors ? 16.0 : 0.0) * depth;
  }

  /// The share of the tiles along one side of C that overhang its edge.
  double ragged_share(Index side, Index tile) const {
    if (side % tile == 0 || (kernel.moves_tiles_inside && side > tile)) return 0;
    return 1.0 / divide_up(side, tile);
  }

  double busiest_sm_cycles() const {
    const CycleCosts& costs = kernel.costs;
    const Index blocks = divide_up(down * across * split_k, rates.processors);
    const double stages = divide_up(depth, kernel.depth);
    const double area = kernel.tile_m * kernel.tile_n;

    // If there are ragged tiles, the busiest SM has at least one.
    double ragged = ragged_share(x.c.rows, kernel.tile_m) + ragged_share(x.c.cols, kernel.tile_n);
    if (ragged > 0) ragged = std::clamp(ragged, 1.0 / blocks, 1.0);
    const double arithmetic =
        2 * area * round_up(depth, kernel.step) / rates.flops(kernel.units, kernel.element_bytes);
    const double main_loop = arithmetic * costs.arithmetic * (1 + costs.ragged * ragged) +
                             stages * costs.stage +
                             loaded_bytes(rows, kernel.tile_m, !x.a.column_major) *
                                 (costs.load_byte + is_unaligned(x.a) * costs.unaligned_byte) +
                             loaded_bytes(cols, kernel.tile_n, x.b.column_major) *
                                 (costs.load_byte + is_unaligned(x.b) * costs.unaligned_byte);
    const double epilogue = rows * cols * (split_k > 1 ? sum_bytes : bytes) *
                                (costs.store_byte + is_unaligned(x.c) * costs.unaligned_store) +
                            area * kernel.slices * costs.sum;
    const double warps = std::min(blocks, resident) * kernel.threads / 32.0;
    const double throughput = blocks * (main_loop * (1 + costs.few_warps / warps) + epilogue);
    const double latency =
        divide_up(blocks, resident) * (costs.block_latency + stages * costs.stage_latency);
    return std::hypot(throughput, latency);
  }

  /// Tiles run column by column within a band of rows. So B is read again for each band, and A
  /// again for each wave, unless they stay in the L2, of which each SM can use half.
  double memory_cycles() const {
    const double l2 = static_cast<double>(device.l2_bytes);
    const Index band = std::clamp<Index>(band_rows / kernel.tile_m, 1, down);
    const double waves_in_band = 1.0 * across * band / (rates.processors * resident);
    const double a = bytes * x.c.rows * x.a.cols;
    const double b = bytes * x.c.cols * x.a.cols;
    const double a_reads = bytes * band * kernel.tile_m * depth <= l2 / 2 ? 1 : waves_in_band;
    const double b_reads = b <= l2 / 2 ? 1 : divide_up(down, band);
    const auto waste = [&](const Matrix& operand, bool k_contiguous, Index tile_width) {
      const Index piece = k_contiguous ? kernel.depth : tile_width;
      return operand.stride <= piece ? 1 : 1 + kernel.costs.row_bytes / (piece * bytes);
    };
    const double traffic =
        a * std::max(1.0, a_reads) * waste(x.a, !x.a.column_major, kernel.tile_m) +
        b * b_reads * waste(x.b, x.b.column_major, kernel.tile_n) + bytes * x.c.rows * x.c.cols;
    return traffic_cycles(traffic, device, rates);
  }

  double reduction_cycles() const {
    if (split_k == 1) return 0;
    return kernel.costs.reduction + sum_bytes * split_k * x.c.rows * x.c.cols / rates.processors *
                                        kernel.costs.reduction_byte;
  }
};

}  // namespace

double overlapped(double first, double second) {
  return std::sqrt(std::hypot(first * first, second * second));
}

double tiled_seconds(const TiledKernel& kernel, const GemmParams& params, Index block_depth,
                     const DeviceInfo& device) {
  if (elements(params.c) == 0) return 0;
  const Rates rates(device);
  const Launched launch = {kernel, params, device, rates,
                           block_depth > 0 ? block_depth : params.a.cols};
  return (kernel.costs.block_latency + launch.reduction_cycles() +
          overlapped(launch.busiest_sm_cycles(), launch.memory_cycles())) /
         rates.hertz;
}

double read_seconds(double bytes, const DeviceInfo& device) {
  const Rates rates(device);
  return 1.5e-6 + traffic_cycles(bytes, device, rates) / rates.hertz;
}

double copy_seconds(double bytes, const DeviceInfo& device) {
  const Rates rates(device);
  return 2.5e-6 + bytes / (0.75 * rates.memory_bytes * rates.processors * rates.hertz);
}

}  // namespace tilewright
