// Tunes saxpy.cu on this program's own arrays. Run it in this folder.
#include <cmath>
#include <iostream>
#include <tilewright/tilewright.hpp>
#include <vector>

int main() try {
  constexpr int n = 1 << 24;
  std::vector<float> x(n);
  std::vector<float> y(n);
  std::vector<float> expected(n);
  for (int i = 0; i < n; ++i) {
    x[i] = std::sin(static_cast<float>(i));
    y[i] = std::cos(static_cast<float>(i));
    expected[i] = 2.5F * x[i] + y[i];
  }

  const tilewright::KernelSpec spec = {
      .name = "saxpy",
      .file = "saxpy.cu",
      .problem_size = {n},
      .parameters = {{"BLOCK", {256, 128, 512}}, {"ITEMS", {1, 2, 4}}},
      .block = {"BLOCK"},
      .grid = {"math.ceil(ProblemSize[0] / (BLOCK * ITEMS))"}};

  using namespace tilewright::arg;
  tilewright::Context gpu;
  const tilewright::TuneResult best =
      tilewright::tune(gpu, spec, {scalar(n), scalar(2.5F), input(x), in_out(y, expected)},
                       {.absolute_tolerance = 1e-6});
  std::cout << best.config << " takes " << best.time_ms << " ms\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
