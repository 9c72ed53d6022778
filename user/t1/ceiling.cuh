// Does a given number of fused multiply-adds (FMAs) as fast as the GPU can. Its operands stay in
// registers, and each thread has enough independent sums to cover an FMA's latency.
constexpr int sums = 16;
constexpr int steps = 16;

template <class Real>
__global__ void fma_ceiling(long long fmas) {
  const long long thread = 1LL * blockIdx.x * blockDim.x + threadIdx.x;
  const long long threads = 1LL * gridDim.x * blockDim.x;
  const Real decay = Real(1) / (threadIdx.x + 2);

  Real sum[sums];
  for (int i = 0; i < sums; ++i) sum[i] = i;
  for (long long round = thread; round < fmas / (sums * steps); round += threads) {
#pragma unroll
    for (int step = 0; step < steps; ++step) {
      for (Real& one : sum) one = fma(one, decay, Real(1));
    }
  }

  // No sum is ever negative. But the compiler cannot prove that, so it must compute them all.
  for (const Real one : sum) {
    if (one < 0) __trap();
  }
}
