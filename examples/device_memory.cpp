// Enqueues a transpose of GPU memory on the program's own stream, between two of its own copies.
#include <cuda_runtime_api.h>

#include <iostream>
#include <numeric>
#include <stdexcept>
#include <tilewright/tilewright.hpp>
#include <vector>

namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

}  // namespace

int main() try {
  constexpr long rows = 4000;
  constexpr long cols = 1000;
  constexpr std::size_t bytes = rows * cols * sizeof(int);
  std::vector<int> host(rows * cols);
  std::iota(host.begin(), host.end(), 0);

  tilewright::Context gpu({.device = 0});
  cudaStream_t stream = nullptr;
  void* in = nullptr;
  void* out = nullptr;
  check(cudaStreamCreate(&stream));
  check(cudaMalloc(&in, bytes));
  check(cudaMalloc(&out, bytes));

  check(cudaMemcpyAsync(in, host.data(), bytes, cudaMemcpyHostToDevice, stream));
  const tilewright::Run run =
      tilewright::transpose<int>(gpu, {static_cast<int*>(in), rows, cols},
                                 {static_cast<int*>(out), cols, rows}, {.stream = stream});
  check(cudaMemcpyAsync(host.data(), out, bytes, cudaMemcpyDeviceToHost, stream));
  check(cudaStreamSynchronize(stream));

  std::cout << run.variant << ' ' << run.config << " (match: " << to_string(run.match) << ")\n";
  return host[1] == cols ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
