// Ordinary kernels, streamed under a limit, against plain loops on the host.
#include <cmath>

#include "support/streaming.hpp"

namespace tilewright::test {
namespace {

using Slabs = EachDevice;
TILEWRIGHT_ON_EACH_DEVICE(Slabs);

TEST_P(Slabs, TheStencilExampleReadsItsHalo) {
  const int width = 203;
  const int height = 301;
  const std::vector<float> in = pattern<float>(std::size_t{width} * height);
  std::vector<float> out(in.size(), -1);
  const tilewright::Run run = Streamed(GetParam(), 64 * kib, T1File(examples / "stencil.json"),
                                       {width, height})(in, out, width, height);
  EXPECT_LE(run.peak_bytes, 64 * kib);
  const auto at = [&](int x, int y) {
    return in[std::clamp(y, 0, height - 1) * width + std::clamp(x, 0, width - 1)];
  };
  for (int i = 0; i < width * height; ++i) {
    const int x = i % width;
    const int y = i / width;
    ASSERT_EQ(out[i], 0.2F * (at(x, y) + at(x - 1, y) + at(x + 1, y) + at(x, y - 1) + at(x, y + 1)))
        << i;
  }
}

TEST_P(Slabs, TheSoftmaxExampleNormalisesEachRow) {
  const int rows = 41;
  const int cols = 333;
  std::vector<float> in = pattern<float>(std::size_t{rows} * cols);
  for (float& number : in) number /= 16;
  std::vector<float> out(in.size());
  Streamed(GetParam(), 64 * kib, T1File(examples / "softmax.json"), {rows, cols})(in, out, cols);
  for (int row = 0; row < rows; ++row) {
    double sum = 0;
    for (int i = row * cols; i < (row + 1) * cols; ++i) sum += std::exp(double{in[i]});
    for (int i = row * cols; i < (row + 1) * cols; ++i)
      ASSERT_NEAR(out[i], std::exp(double{in[i]}) / sum, 1e-7) << i;
  }
}

TEST_P(Slabs, TheSumExampleAddsToWhatItsTotalHeld) {
  const std::vector<float> in = pattern<float>(100003);
  const double sum = std::accumulate(in.begin(), in.end(), 0.0);
  std::vector<double> total = {5};
  Streamed kernel(GetParam(), 128 * kib, T1File(examples / "sum.json"), {100003});
  kernel(in, total, in.size());
  EXPECT_EQ(total[0], 5 + sum);
  kernel(in, total, in.size());
  EXPECT_EQ(total[0], 5 + 2 * sum);
}

TEST_P(Slabs, AStencilInThreeDimensionsWithAHaloOfFourIsRight) {
  const bool on_gpu = GetParam() != cpu_device;
  const int nx = on_gpu ? 250 : 21;
  const int ny = on_gpu ? 190 : 13;
  const int nz = on_gpu ? 141 : 61;
  KernelSpec spec;
  spec.problem_size = {nx, ny, nz};
  spec.block = {"16", "4", "2"};
  spec.grid = {"math.ceil(ProblemSize[0] / 16)", "math.ceil(ProblemSize[1] / 4)",
               "math.ceil(ProblemSize[2] / 2)"};
  spec.split_grid = {'Z', "2"};
  const std::string plane = "ProblemSize[0] * ProblemSize[1]";
  spec.arrays = {{"in", Split{plane, "4"}}, {"out", Split{plane}, true}};
  const std::size_t limit = on_gpu ? 16 * mib : 64 * kib;
  Streamed kernel(GetParam(), limit, R"(
    __global__ void k(const float* __restrict__ in, float* out, int nx, int ny, int nz) {
      int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
      int z = blockIdx.z * blockDim.z + threadIdx.z;
      if (x < 4 || y < 4 || z < 4 || x >= nx - 4 || y >= ny - 4 || z >= nz - 4) return;
      int i = (z * ny + y) * nx + x;
      float sum = in[i];
      for (int d = 1; d <= 4; ++d)
        sum += d * (in[i - d] + in[i + d] + in[i - d * nx] + in[i + d * nx] + in[i - d * nx * ny] - in[i + d * nx * ny]);
      out[i] = sum;
    })",
                  spec);
  const std::vector<float> in = pattern<float>(std::size_t{1} * nx * ny * nz);
  std::vector<float> out(in.size(), -7);  // The kernel leaves the border, so that must stay.
  EXPECT_LE(kernel(in, out, nx, ny, nz).peak_bytes, limit);
  for (int i = 0; i < std::ssize(in); ++i) {
    const int x = i % nx;
    const int y = i / nx % ny;
    const int z = i / nx / ny;
    const bool inside = std::min({x, y, z, nx - 1 - x, ny - 1 - y, nz - 1 - z}) >= 4;
    float sum = inside ? in[i] : -7;
    for (int d = 1; inside && d <= 4; ++d)
      sum += static_cast<float>(d) * (in[i - d] + in[i + d] + in[i - d * nx] + in[i + d * nx] +
                                      in[i - d * nx * ny] - in[i + d * nx * ny]);
    ASSERT_EQ(out[i], sum) << x << ' ' << y << ' ' << z;
  }
}

TEST_P(Slabs, DistancesToAResidentTableAreRight) {
  const int n = GetParam() == cpu_device ? 3001 : 200003;
  const int m = 37;
  const std::size_t limit = GetParam() == cpu_device ? 128 * kib : 16 * mib;
  Streamed kernel(GetParam(), limit, R"(
    __global__ void k(int n, int m, const float* points, const float* table, double* distances,
                      unsigned char* nearest, int* farthest) {
      int i = blockIdx.x * 64 + threadIdx.x;
      if (i >= n) return;
      nearest[i] = 0;
      for (int j = 0; j < m; ++j) {
        double sum = 0;
        for (int d = 0; d < 3; ++d) sum += (points[3 * i + d] - table[3 * j + d]) * (points[3 * i + d] - table[3 * j + d]);
        distances[i * m + j] = sum;
        if (sum < distances[i * m + nearest[i]]) nearest[i] = j;
        atomicMax(farthest, int(sum));
      }
    })",
                  thread_a_row(n, {{"points", Split{"3"}},
                                   {"table"},
                                   {"distances", Split{"37"}, true},
                                   {"nearest", Split{}, true},
                                   {.name = "farthest", .reduce = Reduce::max}}));
  const std::vector<float> points = pattern<float>(std::size_t{3} * n);
  const std::vector<float> table = pattern<float>(std::size_t{3} * m, 11);
  std::vector<double> distances(std::size_t{1} * n * m);
  std::vector<unsigned char> nearest(n, 99);
  std::vector<int> farthest = {0};
  EXPECT_LE(kernel(n, m, points, table, distances, nearest, farthest).peak_bytes, limit);

  std::vector<double> expected(distances.size());
  for (int i = 0; i < n * m * 3; ++i)
    expected[i / 3] += std::pow(points[i / 3 / m * 3 + i % 3] - table[i % (3 * m)], 2);
  ASSERT_TRUE(distances == expected);
  for (int i = 0; i < n; ++i) {
    const std::span row = std::span(expected).subspan(std::size_t{1} * i * m, m);
    ASSERT_EQ(nearest[i], std::ranges::min_element(row) - row.begin()) << i;
  }
  EXPECT_EQ(farthest[0], std::ranges::max(expected));
}

TEST_P(Slabs, AGridStrideLoopSeesTheWholeGridAndUpdatesInPlace) {
  const std::size_t n = 20011;
  Streamed kernel(GetParam(), 16 * kib, R"(
    __device__ __noinline__ void add(long long* y, const short* x, size_t i) { y[i] += x[i] + i + gridDim.x; }
    __global__ void k(long long* y, const short* x, size_t n) {
      for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) add(y, x, i);
    })",
                  thread_a_row(n, {{"y", Split{}}, {"x", Split{}}}));
  const std::vector<short> x = pattern<short>(n);
  std::vector<std::int64_t> y(n, 1000);
  kernel(y, x, n);
  for (std::size_t i = 0; i < n; ++i) ASSERT_EQ(y[i], 1000 + x[i] + i + 313) << i;
}

TEST_P(Slabs, AnOutputThatIsReadIsUploadedThoughDeclaredWriteOnly) {
  const int n = 9000;
  Streamed kernel(GetParam(), 16 * kib, R"(
    __global__ void k(int* y, int n) { int i = blockIdx.x * 64 + threadIdx.x; if (i < n) y[i] += i; })",
                  thread_a_row(n, {{"y", Split{}, true}}));
  std::vector<int> y(n, -1);
  kernel(y, n);
  for (int i = 0; i < n; ++i) ASSERT_EQ(y[i], i - 1);
}

TEST_P(Slabs, ARehearsalLeavesNoTraceInGlobalVariables) {
  const int n = 64 * 300;
  Streamed kernel(GetParam(), 16 * kib, R"(
    __device__ unsigned tickets;
    __global__ void k(const int* x, int* last) {
      if (threadIdx.x == 0 && x[blockIdx.x * 64] >= 0) atomicMax(last, int(atomicAdd(&tickets, 1u)));
    })",
                  thread_a_row(n, {{"x", Split{}}, {.name = "last", .reduce = Reduce::max}}));
  std::vector<int> last = {0};
  kernel(pattern<int>(n), last);
  EXPECT_EQ(last[0], 299);
}

TEST_P(Slabs, ADozenArraysAreStreamedTogether) {
  std::string parameters;
  std::string sum = "0";
  std::vector<KernelSpec::Array> arrays = {{"out", Split{}, true}};
  for (int i = 0; i < 11; ++i) {
    parameters += ", const int* in" + std::to_string(i);
    sum += " + in" + std::to_string(i) + "[i]";
    arrays.push_back({"", Split{}});
  }
  Streamed kernel(GetParam(), 64 * kib,
                  "__global__ void k(int* out" + parameters +
                      ") { int i = blockIdx.x * 64 + threadIdx.x; out[i] = " + sum + "; }",
                  thread_a_row(6400, arrays));
  const std::vector<int> a = pattern<int>(6400);
  const std::vector<int> b = pattern<int>(6400, 5);
  std::vector<int> out(6400);
  kernel(out, a, a, a, a, a, a, a, a, a, a, b);
  for (int i = 0; i < 6400; ++i) ASSERT_EQ(out[i], 10 * a[i] + b[i]);
}

}  // namespace
}  // namespace tilewright::test
