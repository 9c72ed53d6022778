// Applies a CUDA function to an array that is larger than the memory limit: 12 bytes in, 4 out.
#include <cmath>
#include <iostream>
#include <tilewright/tilewright.hpp>

struct Point {
  float x;
  float y;
  float z;
};

constexpr const char* source = R"(
struct Point { float x, y, z; };

__device__ float map(Point p, long long index, float scale) {
  return scale * norm3df(p.x, p.y, p.z);
})";

int main() try {
  constexpr long count = 10'000'000;
  tilewright::Context gpu({.memory_limit = 16 << 20});
  const auto points = tilewright::make_pinned<Point>(gpu, count);
  const auto lengths = tilewright::make_pinned<float>(gpu, count);
  points[count - 1] = {0, 0, 7};

  const tilewright::Run run = tilewright::map(gpu, {source, "length.cu"}, points.get(),
                                              lengths.get(), count, {.arguments = {2.0}});

  std::cout << run.config << " took " << run.seconds << " s (bottleneck: " << run.bottleneck
            << ")\n";
  return std::abs(lengths[count - 1] - 14) < 1e-5 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
