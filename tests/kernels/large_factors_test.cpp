// Factors stay sparse as matrices grow, and a host that cannot hold them says so.
#include <fmt/format.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "kernels/solve/lu/files.hpp"
#include "kernels/solve_cases.hpp"
#include "support/support.hpp"

namespace tilewright::test {
namespace {

using namespace sparse;
using testing::DoubleNear;
using testing::Pointwise;

/// The Laplacian of a grid with free edges, which is singular: all its rows add up to zero.
Entries floating_grid(int width, int height) {
  Entries matrix;
  for (int i = 0; i < width * height; ++i) {
    for (const int j : {i % width == 0 ? -1 : i - 1, i - width}) {
      if (j >= 0) matrix.insert(matrix.end(), {{i, i, 1}, {j, j, 1}, {i, j, -1}, {j, i, -1}});
    }
  }
  return matrix;
}

Entries grounded_grid(int side) {
  Entries matrix = floating_grid(side, side);
  for (int i = 0; i < side; ++i) matrix.push_back({i, i, 1});
  return matrix;
}

/// With a last row that fixes the weighted sum of the unknowns, and its Lagrange multiplier.
Entries bordered_grid(int side, double weight = 1) {
  Entries matrix = floating_grid(side, side);
  const int last = side * side;
  for (int i = 0; i < last; ++i)
    matrix.insert(matrix.end(), {{i, last, weight}, {last, i, weight}});
  return matrix;
}

void save_matrix(const std::string& name, int size, const Entries& matrix) {
  std::ofstream file(scratch() / name);
  file << fmt::format("%%MatrixMarket matrix coordinate real general\n{0} {0} {1}\n", size,
                      matrix.size());
  for (const auto& [row, col, value] : matrix)
    file << fmt::format("{} {} {}\n", row + 1, col + 1, value);
}

TEST(LargeFactors, OfAGridKeepTheirMinimumDegreeOrderAndNeedNoCheck) {
  // Any other ordering takes pivots off the diagonal, or gives over 80 nonzeros a row.
  constexpr int side = 200;
  const Entries matrix = grounded_grid(side);
  const Lu lu = factor(side * side, matrix);
  EXPECT_EQ(lu.row_order, lu.col_order);
  EXPECT_LT(lu.nonzeros(), 60 * side * side);
  EXPECT_FALSE(lu.needs_refinement);
  const std::vector<double> x = random_numbers(lu.size(), 1);
  EXPECT_THAT(solve_by_columns(lu, product_of(matrix, x)), Pointwise(DoubleNear(1e-10), x));
}

TEST(LargeFactors, ABorderAddsLittleMoreThanItsOwnNonzeros) {
  for (const int side : {20, 70}) {
    const int size = side * side;
    const Index plain = factor(size, grounded_grid(side)).nonzeros();
    for (const double weight : {1e-3, 1.0, 1e4})
      EXPECT_LT(factor(size + 1, bordered_grid(side, weight)).nonzeros(), 1.2 * plain + 2 * size)
          << weight;
  }
}

TEST(LargeFactors, ADenseRowOrColumnAloneAddsLittleToo) {
  constexpr int size = 70 * 70;
  const Index plain = factor(size, grounded_grid(70)).nonzeros();
  for (const bool row : {true, false}) {
    Entries matrix = grounded_grid(70);
    for (int i = 0; i <= size; ++i) matrix.push_back({row ? size : i, row ? i : size, 1});
    EXPECT_LT(factor(size + 1, matrix).nonzeros(), 1.2 * plain + size) << row;
  }
}

TEST(LargeFactors, ABorderThatLeavesTheMatrixSingularIsRefused) {
  Entries matrix = bordered_grid(20);
  for (auto& [row, col, value] : matrix) {
    if (row == 400) value = col % 2 == 0 ? 1 : -1;  // It no longer fixes the constant vector.
  }
  EXPECT_THAT(refusal([&] { factor(401, matrix); }), HasSubstr("singular: column"));
}

TEST(LargeFactors, LongRowsGetAWholeWarpByDefault) {
  const auto default_lanes = [](int size, const Entries& matrix) {
    const detail::SolveOperation operation(factor(size, matrix));
    const Problem problem = operation.complete({"solve", "", {1}}, assumed_gpu());
    return default_config(operation, problem, assumed_gpu(), {{"levels"}})["lanes"];
  };
  EXPECT_EQ(default_lanes(200 * 200, grounded_grid(200)), 32);
  EXPECT_EQ(default_lanes(3000, grid_network(3000)), 4);
}

class BorderedSolve : public EachDeviceCommand {};
TILEWRIGHT_ON_EACH_DEVICE(BorderedSolve);

TEST_P(BorderedSolve, IsBackwardStableInTheLibraryAndTheCommand) {
  constexpr int size = 70 * 70 + 1;
  const Entries matrix = bordered_grid(70);
  std::vector<double> exact = random_numbers(size, 1);
  exact.back() = 1;  // The multiplier meets the factors' largest entries.
  const std::vector<double> b = product_of(matrix, exact);
  const Columns columns = columns_of(size, matrix, "");

  Context context({.device = GetParam()});
  const Factors factors = Factors::of_matrix(size, matrix);
  EXPECT_TRUE(factors.checks_results());
  std::vector<double> x(size);
  solve(context, factors, {b.data(), size, 1}, {x.data(), size, 1});
  EXPECT_LT(backward_error(columns, b, x), 1e-15);
  EXPECT_THAT(x, Pointwise(DoubleNear(1e-11), exact));

  save_matrix("a.mtx", size, matrix);
  write_vectors(scratch() / "b.npy", {.rows = size, .count = 1, .values = b});
  json_of(tilewright("solve a.mtx b.npy x.npy --json"));
  EXPECT_LT(backward_error(columns, b, read_vectors(scratch() / "x.npy", size).values), 1e-15);
}

TEST(LargeFactors, ThatOutgrowTheHostEndInWordsAndWriteNothing) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "AddressSanitizer cannot start under a limit on the address space";
#endif
  constexpr int side = 400;  // Its factors take over 100 MiB, beside 80 MiB to work in.
  save_matrix("a.mtx", side * side, grounded_grid(side));
  write_vectors(scratch() / "b.npy",
                {.rows = side * side, .count = 1, .values = random_numbers(side * side, 1)});
  const Finished run = shell("ulimit -v 330000; tilewright solve a.mtx b.npy x.npy --device cpu");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.err, HasSubstr("there is not enough host memory to"));
  EXPECT_FALSE(std::filesystem::exists(scratch() / "x.npy"));
}

}  // namespace
}  // namespace tilewright::test
