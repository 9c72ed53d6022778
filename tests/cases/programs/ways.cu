// Brings a kernel's result to the host in the way that its argument names. V = 1 and 2 are right,
// and V = 3 gets one element wrong.
#include <unistd.h>

#include <algorithm>
#include <string>
#include <vector>

constexpr int V = 1;
constexpr int side = 64;
constexpr int n = side * side;
constexpr size_t bytes = n * sizeof(int);
constexpr size_t row = side * sizeof(int);

__device__ int symbol[n];

__global__ void fill(int* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  (out == nullptr ? symbol : out)[i] = 7 * i + (V == 3 && i == n - 2 ? 1 : 0);
}

// V = 2 rounds differently.
__global__ void fill_reals(float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = (i + 0.3f) * (V == 2 ? 1.000001f : V == 3 && i == n - 2 ? 1.01f : 1);
}

__global__ void fault(int* out) { out[size_t{1} << 40] = 1; }

int main(int, char** argv) {
  const std::string way = argv[1];
  constexpr cudaMemcpyKind down = cudaMemcpyDeviceToHost;
  int *device = nullptr, *pinned = nullptr;
  std::vector<int> host(2 * n);
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaMallocHost(&pinned, 2 * bytes);
  way == "managed" ? cudaMallocManaged(&device, bytes) : cudaMalloc(&device, bytes);

  if (way == "graph") cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  if (way == "reals") {
    fill_reals<<<side, side, 0, stream>>>(reinterpret_cast<float*>(device));
  } else {
    fill<<<side, side, 0, stream>>>(way == "symbol" ? nullptr : device);
  }

  if (way == "graph") {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaMemcpyAsync(pinned, device, bytes, down, stream);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&executable, graph);
    for (int i = 0; i < 2; ++i) cudaGraphLaunch(executable, stream);
  } else if (way == "async") {
    cudaMemcpyAsync(pinned, device, bytes, down, stream);
  } else if (way == "pageable") {
    cudaMemcpyAsync(host.data(), device, bytes, down, stream);
  } else if (way == "default") {
    cudaMemcpy(host.data(), device, bytes, cudaMemcpyDefault);
  } else if (way == "chunks") {  // V pieces, from the last to the first.
    for (int end = n, count = (n + V - 1) / V; end > 0; end -= count) {
      const int begin = std::max(0, end - count);
      cudaMemcpyAsync(pinned + begin, device + begin, (end - begin) * sizeof(int), down, stream);
    }
  } else if (way == "2d") {
    cudaMemcpy2DAsync(pinned, 2 * row, device, row, row, side, down, stream);
  } else if (way == "3d") {
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = make_cudaPitchedPtr(device, row, side, 8);
    copy.dstPtr = make_cudaPitchedPtr(host.data(), 2 * row, side, 8);
    copy.extent = make_cudaExtent(row, 8, side / 8);
    copy.kind = down;
    cudaMemcpy3D(&copy);
  } else if (way == "symbol") {
    cudaMemcpyFromSymbol(host.data(), symbol, bytes);
  } else if (way != "managed") {
    cudaMemcpy(host.data(), device, bytes, down);
  }
  cudaStreamSynchronize(stream);
  std::fill_n(pinned, 2 * n, 0);  // The data must have been kept by now.

  // The program ignores these errors.
  if (way == "launch" && V == 2) fill<<<1, 4096>>>(device);
  if (way == "fault" && V == 2) fault<<<1, 1>>>(device);
  if (way == "reset") cudaDeviceReset();
  if (way == "_exit") _exit(0);
}
