// Streams an ordinary stencil kernel over 512 MiB of arrays, with 16 MiB of GPU memory.
#include <cstdio>
#include <tilewright/tilewright.hpp>
#include <vector>

int main() try {
  using Split = tilewright::KernelSpec::Split;
  const int width = 8192;
  const int height = 8192;
  const tilewright::KernelSpec spec = {
      .name = "stencil",
      .file = "stencil.cu",
      .problem_size = {width, height},
      .parameters = {{"BLOCK_X", {128, 32}}, {"BLOCK_Y", {2, 8}}},
      .block = {"BLOCK_X", "BLOCK_Y"},
      .grid = {"math.ceil(ProblemSize[0] / BLOCK_X)", "math.ceil(ProblemSize[1] / BLOCK_Y)"},
      .split_grid = tilewright::KernelSpec::SplitGrid{'Y', "BLOCK_Y"},
      .arrays = {{.name = "in", .split = Split{"ProblemSize[0]", "1"}},
                 {.name = "out", .split = Split{"ProblemSize[0]"}, .write_only = true}}};

  std::vector<float> in(std::size_t{width} * height);
  std::vector<float> out(in.size());
  in[in.size() / 2 + 10] = 5;

  tilewright::Context context({.memory_limit = 16 << 20});
  const tilewright::Run run = tilewright::TunedKernel(context, spec).stream(in, out, width, height);
  const float below = out[out.size() / 2 + 10 + width];
  std::printf("The cell below the hot one is at %g, with %zu bytes on the GPU.\n", below,
              run.peak_bytes);
  return below == 1 ? 0 : 1;
} catch (const tilewright::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
