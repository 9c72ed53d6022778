// Passes its data through CUB, a cooperative launch and, from sm_90 on, a bulk copy by the TMA
// unit. V = 1 and 2 are right, and V = 3 leaves one element out.
#include <cooperative_groups.h>

#include <cub/device/device_scan.cuh>
#include <cuda/barrier>
#include <vector>

constexpr int V = 1;
constexpr int threads = 64 * V;
constexpr int n = 3 << 10;

__global__ void reverse(int* data) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const int value = data[i];
  cooperative_groups::this_grid().sync();
  data[n - 1 - i] = value;
}

__global__ void through_shared_memory(const int* in, int* out) {
  __shared__ alignas(16) int tile[threads];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> arrived;
  if (threadIdx.x == 0) init(&arrived, threads);
  __syncthreads();
  const int first = blockIdx.x * threads;
  if (threadIdx.x == 0)
    cuda::memcpy_async(tile, in + first, cuda::aligned_size_t<16>(sizeof tile), arrived);
  arrived.arrive_and_wait();
  if (V != 3 || first + threadIdx.x != 5) out[first + threadIdx.x] = tile[threadIdx.x];
}

int main() {
  std::vector<int> host(n, 1);
  int* data = nullptr;
  int* out = nullptr;
  cudaMalloc(&data, n * sizeof(int));
  cudaMalloc(&out, n * sizeof(int));
  cudaMemcpy(out, host.data(), n * sizeof(int), cudaMemcpyHostToDevice);

  void* scratch = nullptr;
  size_t scratch_bytes = 0;
  cub::DeviceScan::InclusiveSum(scratch, scratch_bytes, out, data, n);
  cudaMalloc(&scratch, scratch_bytes);
  cub::DeviceScan::InclusiveSum(scratch, scratch_bytes, out, data, n);

  void* arguments[] = {&data};
  cudaLaunchCooperativeKernel(reverse, n / threads, threads, arguments);
  through_shared_memory<<<n / threads, threads>>>(data, out);
  cudaMemcpy(host.data(), out, n * sizeof(int), cudaMemcpyDeviceToHost);
}
