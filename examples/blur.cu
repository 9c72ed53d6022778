// An ordinary CUDA program, which knows nothing of Tilewright. It blurs an image, and then sums it.
//
//     tilewright tune blur.cu --set TILE=8,16,32,64 --set ROWS=4,8,16
#include <cstdio>
#include <cstdlib>
#include <vector>

#define TILE 16           // A block makes TILE x TILE pixels,
constexpr int ROWS = 16;  // with TILE x ROWS threads.
constexpr int RADIUS = 2;
static_assert(TILE % ROWS == 0, "each thread makes TILE / ROWS pixels");

// The mean of the pixels around each pixel. Those beyond the edge count as 0.
__global__ void blur(float* out, const float* in, int side) {
  constexpr int SPAN = TILE + 2 * RADIUS;
  __shared__ float tile[SPAN][SPAN];
  const int left = blockIdx.x * TILE;
  const int top = blockIdx.y * TILE;
  for (int i = threadIdx.y * TILE + threadIdx.x; i < SPAN * SPAN; i += TILE * ROWS) {
    const int x = left + i % SPAN - RADIUS;
    const int y = top + i / SPAN - RADIUS;
    const bool inside = x >= 0 && x < side && y >= 0 && y < side;
    tile[i / SPAN][i % SPAN] = inside ? in[y * side + x] : 0;
  }
  __syncthreads();

  const int x = left + threadIdx.x;
  for (int row = threadIdx.y; row < TILE && top + row < side && x < side; row += ROWS) {
    float sum = 0;
    for (int dy = 0; dy <= 2 * RADIUS; ++dy) {
      for (int dx = 0; dx <= 2 * RADIUS; ++dx) sum += tile[row + dy][threadIdx.x + dx];
    }
    out[(top + row) * side + x] = sum / ((2 * RADIUS + 1) * (2 * RADIUS + 1));
  }
}

// The atomic additions come in any order, so the result differs from run to run by rounding.
__global__ void sum_rows(float* sums, const float* image, int side) {
  float sum = 0;
  for (int x = threadIdx.x; x < side; x += blockDim.x) sum += image[blockIdx.x * side + x];
  atomicAdd(&sums[blockIdx.x], sum);
}

int main(int argc, char** argv) {
  const int side = argc > 1 ? std::atoi(argv[1]) : 2048;
  std::vector<float> image(static_cast<size_t>(side) * side);
  for (float& pixel : image) pixel = static_cast<float>(std::rand()) / RAND_MAX;
  const size_t bytes = image.size() * sizeof(float);

  float *in = nullptr, *out = nullptr, *sums = nullptr;
  cudaMalloc(&in, bytes);
  cudaMalloc(&out, bytes);
  cudaMalloc(&sums, side * sizeof(float));
  cudaMemcpy(in, image.data(), bytes, cudaMemcpyHostToDevice);
  cudaMemset(sums, 0, side * sizeof(float));

  const int blocks = (side + TILE - 1) / TILE;
  for (int repeat = 0; repeat < 20; ++repeat)
    blur<<<dim3(blocks, blocks), dim3(TILE, ROWS)>>>(out, in, side);
  sum_rows<<<side, 128>>>(sums, out, side);

  std::vector<float> row_sums(side);
  cudaMemcpy(image.data(), out, bytes, cudaMemcpyDeviceToHost);
  cudaMemcpy(row_sums.data(), sums, side * sizeof(float), cudaMemcpyDeviceToHost);
  std::printf("The first pixel is %g, and its row sums to %g.\n", image[0], row_sums[0]);
  return 0;
}
