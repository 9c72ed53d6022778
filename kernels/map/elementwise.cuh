// A thread for each element. On host data the link is a hundred times slower than device memory, so
// a cleverer kernel would gain nothing.
#include "kernels/map/function.cuh"
// The user's code comes first, so that nothing of ours can change its meaning.
#include "kernels/map/call.cuh"

namespace tilewright {

extern "C" {
__device__ MapSignature map_signature = MapCall::signature;
}

extern "C" __global__ void __launch_bounds__(TILEWRIGHT_THREADS)
    map_elementwise(const Operands operands) {
  const auto* in = static_cast<const MapCall::In*>(operands.a.data);
  auto* out = static_cast<MapCall::Out*>(operands.c.data);
  const Index i = Index{blockIdx.x} * TILEWRIGHT_THREADS + threadIdx.x;
  if (i < operands.c.rows) out[i] = MapCall::apply(in[i], operands.first_row + i, operands.scalars);
}

}  // namespace tilewright
