// `gemm` on the operands that NumPy's `@` takes: vectors, and floats of different sizes.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <Eigen/Core>
#include <algorithm>

#include "cli/jobs/jobs.hpp"
#include "support/npy_files.hpp"
#include "support/support.hpp"

namespace tilewright::test {
namespace {

/// A row-major matrix of doubles, as the bytes of floats of that size.
std::string floats_of(const HostMatrix& matrix, int bytes, bool big_endian = false) {
  std::string data;
  const auto add = [&](auto value) {
    data.append(reinterpret_cast<const char*>(&value), sizeof value);
    if (big_endian) std::reverse(data.end() - bytes, data.end());
  };
  for (Index i = 0; i < matrix.rows * matrix.cols; ++i) {
    double value = 0;
    std::memcpy(&value, &matrix.bytes[i * sizeof value], sizeof value);
    value += 0.0;  // This turns -0 into 0.
    if (bytes == 2) add(static_cast<Eigen::half>(value));
    if (bytes == 4) add(static_cast<float>(value));
    if (bytes == 8) add(value);
  }
  return data;
}

std::string dictionary(int bytes, const Shape& shape, bool fortran_order = false,
                       char order = '<') {
  return npy_dictionary(fmt::format("'{}f{}'", order, bytes),
                        fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : ""),
                        fortran_order);
}

/// Without the sign of any zero, which depends on the order of a sum.
std::string saved_floats(int bytes) {
  std::string data = load_npy("c.npy").data;
  const std::string negative_zero = std::string(bytes - 1, '\0') + '\x80';
  for (std::size_t at = 0; at < data.size(); at += bytes) {
    if (data.compare(at, bytes, negative_zero) == 0) data[at + bytes - 1] = 0;
  }
  return data;
}

class GemmOperands : public EachDevice {
 protected:
  /// Multiplies whole numbers of these shapes and sizes, in random storage orders and byte orders.
  void expect_product(const Shape& a_shape, int a_bytes, const Shape& b_shape, int b_bytes,
                      const Shape& c_shape, std::size_t host_limit) {
    SCOPED_TRACE(dictionary(a_bytes, a_shape) + " @ " + dictionary(b_bytes, b_shape));
    const Index m = a_shape.size() == 2 ? a_shape[0] : 1;
    const Index n = b_shape.size() == 2 ? b_shape[1] : 1;
    HostMatrix a = whole_numbers<double>(m, a_shape.back(), 1);
    HostMatrix b = whole_numbers<double>(b_shape.front(), n, 2);
    const HostMatrix old = whole_numbers<double>(m, n, 3);
    const int bytes = std::max(a_bytes, b_bytes);
    const GemmOptions options = {2, coin() ? 0.0 : -1.0, coin(), coin()};
    save("a.npy", a, a_shape, a_bytes, options.transpose_a);
    save("b.npy", b, b_shape, b_bytes, options.transpose_b);
    const bool fortran_c = save("c.npy", old, c_shape, bytes, false) && options.beta != 0;

    FileJob job({{GetParam()}, host_limit}, scratch() / "c.npy");
    plan_gemm(job, scratch() / "a.npy", scratch() / "b.npy", options);
    EXPECT_LE(job.host_bytes(), host_limit);
    double progress = job.passes().empty() ? 1 : 0;
    job.run([&](double share) { progress = share; });
    EXPECT_EQ(progress, 1) << "the planned traffic is that of the files' own types";

    const HostMatrix expected = multiplied_into<double>(old, a, b, options.alpha, options.beta);
    EXPECT_EQ(load_npy("c.npy").dictionary, dictionary(bytes, c_shape, fortran_c));
    EXPECT_TRUE(saved_floats(bytes) ==
                floats_of(fortran_c ? transpose_of(expected) : expected, bytes));
  }

 private:
  bool coin() { return random_() % 2 == 0; }

  /// Returns whether it chose Fortran order.
  bool save(const char* name, const HostMatrix& matrix, Shape shape, int bytes, bool transposed) {
    const bool fortran_order = shape.size() == 2 && coin();
    const bool big = coin();
    if (transposed) std::ranges::reverse(shape);
    save_npy(name, dictionary(bytes, shape, fortran_order, big ? '>' : '<'),
             floats_of(transposed != fortran_order ? transpose_of(matrix) : matrix, bytes, big));
    return fortran_order;
  }

  std::mt19937 random_{5};
};
TILEWRIGHT_ON_EACH_DEVICE(GemmOperands);

TEST_P(GemmOperands, AVectorLosesItsSideInTheProduct) {
  for (const std::size_t limit : {64 * kib, 64 * mib}) {
    for (const auto& [a_bytes, b_bytes] : {std::pair{2, 2}, {4, 4}, {8, 2}, {4, 8}}) {
      expect_product({210, 301}, a_bytes, {301}, b_bytes, {210}, limit);
      expect_product({301}, a_bytes, {301, 210}, b_bytes, {210}, limit);
      expect_product({50'001}, a_bytes, {50'001}, b_bytes, {}, limit);
      expect_product({3, 20'000}, a_bytes, {20'000}, b_bytes, {3}, limit);
      expect_product({20'000, 3}, a_bytes, {3}, b_bytes, {20'000}, limit);
    }
  }
}

TEST_P(GemmOperands, SidesOfOneAndZeroStay) {
  for (int trial = 0; trial < 4; ++trial) {
    expect_product({70, 90}, 4, {90, 1}, 8, {70, 1}, 64 * kib);
    expect_product({1, 90}, 4, {90, 70}, 2, {1, 70}, 64 * kib);
    expect_product({70, 1}, 2, {1, 90}, 4, {70, 90}, 64 * kib);
    expect_product({1, 90}, 4, {90}, 4, {1}, 64 * kib);
    expect_product({0}, 4, {0}, 8, {}, 64 * kib);
    expect_product({5, 0}, 2, {0}, 2, {5}, 64 * kib);
    expect_product({0, 5}, 2, {5}, 4, {0}, 64 * kib);
    expect_product({0, 5}, 2, {5, 1}, 4, {0, 1}, 64 * kib);
    expect_product({1, 5}, 2, {5, 0}, 4, {1, 0}, 64 * kib);
  }
}

TEST_P(GemmOperands, TheProductHasTheWiderType) {
  for (const int a_bytes : {2, 4, 8}) {
    for (const int b_bytes : {2, 4, 8}) {
      expect_product({35, 19}, a_bytes, {19, 79}, b_bytes, {35, 79}, 64 * mib);
      expect_product({130, 170}, a_bytes, {170, 150}, b_bytes, {130, 150}, 64 * kib);
    }
  }
}

TEST_P(GemmOperands, Float16WithALongInnerSideIsRoundedOnce) {
  for (int trial = 0; trial < 3; ++trial)
    expect_product({21, 9000}, 2, {9000, 30}, 2, {21, 30}, 64 * kib);
}

TEST(GemmOperandErrors, NameTheShapesAndLeaveTheFiles) {
  save_npy("a.npy", dictionary(4, {2, 3}), std::string(24, 0));
  save_npy("two.npy", dictionary(8, {2}), std::string(16, 0));
  save_npy("three.npy", dictionary(8, {3}), std::string(24, 0));
  save_npy("one.npy", dictionary(8, {}), std::string(8, 0));
  save_npy("column.npy", dictionary(8, {2, 1}), std::string(16, 0));
  save_npy("narrow.npy", dictionary(4, {2}), std::string(8, 0));
  const std::string before = shell("cksum *").out;
  for (const auto& [arguments, cause] :
       {std::pair{"a.npy two.npy c.npy", "two.npy (a vector of 2, float64): their inner sides"},
        {"one.npy two.npy c.npy", "one.npy has 0 dimensions"},
        {"a.npy three.npy column.npy --beta 1", "the product (a vector of 2, float64)"},
        {"a.npy three.npy narrow.npy --beta 1", "narrow.npy (a vector of 2, float32) cannot be"}}) {
    expect_refused(std::string("tilewright gemm ") + arguments, cause);
  }
  EXPECT_EQ(shell("cksum *").out, before);
}

}  // namespace
}  // namespace tilewright::test
