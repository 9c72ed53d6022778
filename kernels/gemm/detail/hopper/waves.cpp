#include "kernels/gemm/detail/hopper/waves.hpp"

#include <algorithm>
#include <utility>

#include "kernels/gemm/detail/hopper/arguments.cuh"
#include "kernels/gemm/detail/model.hpp"
#include "kernels/gemm/detail/split_k.hpp"
#include "runtime/core/matrix.hpp"

namespace tilewright {
namespace {

// Times are in microseconds, and were fitted to bf16 runs with a cold L2 on an H100. A step is 64
// values of k, and a tile's area counts in units of 128 x 128.
constexpr double launch_time = 6.1;
constexpr double cluster_time = 0.17;
constexpr double step_time_per_area = 0.245;
constexpr double least_step_time = 0.141;
constexpr double tile_time_per_area = 0.9;
/// The time of a step's loads if all SMs load at once, for 256 rows of A or columns of B.
constexpr double load_time = 0.461;
constexpr double level_time = 0.94;  ///< Of each level of the split-K tree.
/// The time to write, or to read, one tile's partial sums.
constexpr double pass_time_per_area = 0.48;
constexpr double memory_bytes_per_microsecond = 2.66e6;

/// The clock falls as more SMs draw power, so a wave that is half empty runs faster.
constexpr double slowdown_when_full = 0.455;
/// A single consumer warpgroup has no other to keep the tensor cores busy between its steps.
constexpr double slowdown_when_alone = 0.156;
/// A box whose rows straddle cache lines takes longer to load. This one is an estimate.
constexpr double slowdown_when_skewed = 0.4;

/// Where TMA cannot address C, a warp takes this much longer for each box of 64 columns.
constexpr double copied_box_time = 1.5;

constexpr int nominal_processors = 132;

class WaveModel {
 public:
  WaveModel(const WaveShape& shape, const GemmParams& params, int processors)
      : shape_(shape),
        x_(params),
        clusters_(usable_processors(processors) / shape.cluster),
        tiles_(tile_count(params.c, shape.cluster * shape.rows, shape.cols)),
        steps_(divide_up(params.a.cols, box_cols)) {}

  Index most_slices() const {
    return last_tiles() == 0 ? 1 : std::min(clusters_ / last_tiles(), steps_);
  }

  /// For up to that many slices of equal depth in the last wave.
  WavePlan plan(Index most) const {
    const Index steps = divide_up(steps_, most);
    const Index slices = most == 1 ? 1 : divide_up(steps_, steps);
    const Index full_waves = tiles_ / clusters_;
    const double waves = static_cast<double>(full_waves) * wave_time(clusters_, steps_) +
                         (last_tiles() == 0 ? 0 : wave_time(last_tiles() * slices, steps));
    const double time = launch_time + (shape_.cluster > 1 ? cluster_time : 0) +
                        overlapped(waves, memory_time()) + reduction_time(slices) + copy_time();
    if (slices == 1) return {.microseconds = time};

    const Index warps = last_tiles() * slices * shape_.cluster * shape_.rows / warp_rows;
    const std::size_t bytes_each =
        warp_rows * shape_.cols * floats_per_sum() * sizeof(float) + flag_bytes;
    return {steps * box_cols, warps * bytes_each, time};
  }

 private:
  Index last_tiles() const { return tiles_ % clusters_; }
  double area() const { return static_cast<double>(shape_.rows * shape_.cols) / (128 * 128); }
  /// `split` has compensated sums.
  int floats_per_sum() const { return shape_.splits_operands ? 2 : 1; }

  /// What a block loads of one operand in a step, in lines of 64 aligned elements.
  double loaded(const Matrix& operand, Index lines) const {
    if (shape_.splits_operands) return 2 * static_cast<double>(lines);
    // Rows that TMA cannot load at all are repacked, and then lie on whole cache lines.
    const bool skewed = rows_aligned(operand, 2) && operand.stride % box_cols != 0;
    return static_cast<double>(lines) * (skewed ? 1 + slowdown_when_skewed : 1);
  }

  double wave_time(Index busy_clusters, Index steps) const {
    const bool follows_another = tiles_ > clusters_;
    const double busy = static_cast<double>(busy_clusters) / static_cast<double>(clusters_);
    const double products = shape_.splits_operands ? 3 : 1;
    const double multiplying = std::max(products * area() * step_time_per_area, least_step_time) *
                               (1 + slowdown_when_full * busy) *
                               (shape_.rows == box_rows ? 1 + slowdown_when_alone : 1);
    const double lines = loaded(x_.a, shape_.rows) + loaded(x_.b, shape_.cols / shape_.cluster);
    const double main_loop =
        static_cast<double>(steps) * overlapped(multiplying, load_time * busy * lines / 256);
    return (follows_another ? std::max(main_loop, copy_time()) : main_loop) +
           tile_time_per_area * area();
  }

  /// The epilogue's time where TMA cannot store C. The next tile's main loop hides it, except for
  /// the last tile.
  double copy_time() const {
    if (shape_.splits_operands || rows_aligned(x_.c, 2)) return 0;
    return copied_box_time * static_cast<double>(shape_.cols) / box_cols;
  }

  double memory_time() const {
    const auto count = static_cast<double>(elements(x_.a) + elements(x_.b) + elements(x_.c));
    return count * (shape_.splits_operands ? 4 : 2) / memory_bytes_per_microsecond;
  }

  double reduction_time(Index slices) const {
    double time = 0;
    for (Index step = 1; step < slices; step *= reduction_fan_in) {
      const Index passes = std::min<Index>(reduction_fan_in, divide_up(slices, step));
      time +=
          level_time + static_cast<double>(passes) * pass_time_per_area * area() * floats_per_sum();
    }
    return time;
  }

  const WaveShape& shape_;
  const GemmParams& x_;
  Index clusters_;
  Index tiles_;
  Index steps_;
};

}  // namespace

WavePlan plan_waves(const WaveShape& shape, const GemmParams& params, int processors, Index room) {
  const WaveModel model(shape, params, processors);
  WavePlan best = model.plan(1);
  // This runs at every launch, so large numbers of slices are tried in wider steps.
  for (Index slices = 1; slices < model.most_slices();) {
    slices = std::min(model.most_slices(), slices < 4 ? slices + 1 : 2 * slices);
    const WavePlan plan = model.plan(slices);
    if (std::cmp_less_equal(plan.scratch_bytes, room) && plan.microseconds < best.microseconds)
      best = plan;
  }
  return best;
}

Schedule schedule_of(const WaveShape& shape, const GemmParams& params, int processors) {
  constexpr Index band_rows = 2048;
  const Index rows = shape.cluster * shape.rows;
  const Index tiles = tile_count(params.c, rows, shape.cols);
  const Index slices = slice_count(params);
  const Index split_tiles =
      slices == 1 ? 0 : tiles % (usable_processors(processors) / shape.cluster);
  return {.down = static_cast<unsigned>(divide_up(params.c.rows, rows)),
          .across = static_cast<unsigned>(divide_up(params.c.cols, shape.cols)),
          .band = static_cast<unsigned>(band_rows / rows),
          .whole_tiles = static_cast<unsigned>(tiles - split_tiles),
          .tasks = static_cast<unsigned>(tiles + split_tiles * (slices - 1)),
          .k = static_cast<int>(params.a.cols),
          .slices = static_cast<int>(slices),
          .slice_depth = static_cast<int>(params.slice_depth)};
}

std::size_t partial_sums_bytes(const WaveShape& shape, const GemmParams& params) {
  return plan_waves(shape, params, nominal_processors).scratch_bytes;
}

}  // namespace tilewright
