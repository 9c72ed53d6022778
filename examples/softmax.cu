// The softmax of each row. A block takes one row, and passes over it three times: for its maximum,
// which keeps exp from overflowing, for the sum of the exponentials, and to write them out.

#include <cmath>

// A tree reduction in shared memory. Every thread gets the result.
template <class Combine>
__device__ float reduce_in_block(float own, Combine combine) {
  __shared__ float partial[BLOCK];
  partial[threadIdx.x] = own;
  __syncthreads();
  for (int half = BLOCK / 2; half > 0; half /= 2) {
    if (threadIdx.x < half)
      partial[threadIdx.x] = combine(partial[threadIdx.x], partial[threadIdx.x + half]);
    __syncthreads();
  }
  return partial[0];
}

extern "C" __global__ void softmax(const float* in, float* out, int cols) {
  in += size_t(blockIdx.x) * cols;
  out += size_t(blockIdx.x) * cols;

  float most = -INFINITY;
  for (int i = threadIdx.x; i < cols; i += BLOCK) most = fmaxf(most, in[i]);
  most = reduce_in_block(most, [](float a, float b) { return fmaxf(a, b); });

  float sum = 0;
  for (int i = threadIdx.x; i < cols; i += BLOCK) sum += expf(in[i] - most);
  sum = reduce_in_block(sum, [](float a, float b) { return a + b; });

  for (int i = threadIdx.x; i < cols; i += BLOCK) out[i] = expf(in[i] - most) / sum;
}
