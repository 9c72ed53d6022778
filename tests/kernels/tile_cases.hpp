// Problems that are fitted to one configuration's tile, for the emulator and for a GPU: thin tiles,
// every misalignment of a row, and a tail that is cut in k.
#pragma once

#include <fmt/format.h>

#include "kernels/exercise.hpp"
#include "support/support.hpp"

namespace tilewright::test {

/// So few that a small C fills several waves.
inline DeviceInfo with_three_sms(DeviceInfo device = server_sm90()) {
  device.processors = 3;
  return device;
}

struct TileCase {
  std::string dtype;
  Config config;
  bool transpose_a = false;
  bool transpose_b = false;

  VariantCase tested() const {
    return {&gemm_operation(), &gemm_operation().variant(config.variant), dtype};
  }

  void exercise(const Execute& execute) const {
    const Index rows = config["tile_m"];
    const Index cols = config["tile_n"];
    with_number(dtype, [&]<class Real>(Real) {
      if (config.variant.ends_with("-tail")) {
        // Four tiles each. The first is cut between rows, and the second between columns.
        check<Real>(execute, {3 * rows + 5, cols - 1, 530}, 1, 1, -1);
        check<Real>(execute, {rows - 1, 3 * cols + 5, 530}, 0, 0, 0);
        return;
      }
      check<Real>(execute, {rows, 2 * cols, 2200}, 0, 0, 0);
      check<Real>(execute, {rows + 1, cols, 1101}, 2, 1, 0.5);
      check<Real>(execute, {1, 1, 1101}, 0, 0, 0);
      for (Index lead = 0; lead < 8; ++lead)
        check<Real>(execute, {rows + lead % 2, cols + lead / 4, 8 * lead + 1}, lead, 7 - lead, 2);
    });
  }

 private:
  template <class Real>
  void check(const Execute& execute, const Shape& shape, Index gap, Index lead, double beta) const {
    const auto matrix = [&](Index rows, Index cols, unsigned seed) {
      HostMatrix made(rows, cols, sizeof(Real), gap, lead);
      std::ranges::fill(made.bytes, 0xff);  // NaN, which must not reach the result.
      if (seed > 0) made.fill_whole_numbers<Real>(seed);
      return made;
    };
    HostOperands x = {matrix(shape[0], shape[2], 1), matrix(shape[2], shape[1], 2),
                      matrix(shape[0], shape[1], beta == 0 ? 0 : 3), -2, beta};
    const HostMatrix expected = multiplied_into<Real>(x.c, x.a, x.b, x.alpha, beta);
    x.store_transposed(transpose_a, transpose_b);
    execute(x);
    EXPECT_TRUE(same_numbers<Real>(x.c, expected))
        << format_shape(shape) << " with a gap of " << gap << " and a lead of " << lead;
  }
};

inline std::ostream& operator<<(std::ostream& out, const TileCase& one) {
  return out << fmt::format("{}_{}x{}_{}{}", one.tested().name(), one.config["tile_m"],
                            one.config["tile_n"], one.transpose_a ? 't' : 'n',
                            one.transpose_b ? 't' : 'n');
}

inline std::vector<TileCase> tile_cases() {
  const auto sliced = [](const char* variant, Index rows, Index cols) {
    return Config{variant, {{"tile_m", rows}, {"tile_n", cols}, {"launches", 2}}};
  };
  const Config dmma = {"dmma-tail", {{"tile_m", 64}, {"tile_n", 64}, {"depth", 16}, {"stages", 3}}};
  return {{"f32", sliced("sliced", 1, 64)},
          {"f32", sliced("sliced", 1, 16), true, true},
          {"f32", sliced("sliced", 16, 1)},
          {"f32", sliced("sliced", 64, 4), true, false},
          {"f32", sliced("sliced", 4, 4), false, true},
          {"f32", sliced("sliced", 32, 64)},
          {"f64", sliced("sliced", 64, 1), true, false},
          {"f64", sliced("sliced", 4, 16)},
          {"f64", sliced("sliced-mma", 16, 32), true, true},
          {"f32split", sliced("sliced-mma", 32, 16)},
          {"bf16", sliced("sliced-mma", 16, 64)},
          {"f16", sliced("sliced-mma", 32, 16), true, true},
          {"f64", dmma},
          {"f64", dmma, true, true}};
}

}  // namespace tilewright::test
