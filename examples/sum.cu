// Adds n floats to `total`. A block sums BLOCK * ITEMS consecutive ones, and adds that with one
// atomic. The total is a double, because a float stops growing at 2^24 times what is added.
extern "C" __global__ void sum(const float* in, double* total, size_t n) {
  const size_t first = size_t(blockIdx.x) * BLOCK * ITEMS + threadIdx.x;
  double own = 0;
  for (int item = 0; item < ITEMS; ++item) {
    const size_t i = first + item * BLOCK;
    if (i < n) own += in[i];
  }

  // A tree reduction in shared memory.
  __shared__ double partial[BLOCK];
  partial[threadIdx.x] = own;
  __syncthreads();
  for (int half = BLOCK / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    __syncthreads();
  }
  if (threadIdx.x == 0) atomicAdd(total, partial[0]);
}
