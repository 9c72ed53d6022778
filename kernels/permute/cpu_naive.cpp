// Step 1 on the CPU: each thread takes bands of the output, and fetches their elements one by one.
// Unless the innermost axis stays, each fetch uses one element of a cache line.
#include <algorithm>

#include "kernels/permute/variants.hpp"
#include "kernels/transpose/detail/cpu_tile.hpp"

namespace tilewright {

void permute_cpu_naive(const Config& config, const PermuteParams& params, int element_bytes) {
  const Index count = params.elements();
  const Index band = config["kib"] * 1024 / element_bytes;
  with_element(element_bytes, [&]<class Element>(Element) {
#pragma omp parallel for if (count >= worth_threads)
    for (Index first = 0; first < count; first += band) {
      for (Index element = first; element < std::min(first + band, count); ++element) {
        const auto* from = static_cast<const Element*>(params.in);
        auto* to = static_cast<Element*>(params.out);
        for (Index i = 0, rest = element; i < params.rank; rest /= params.axis[i++].length) {
          from += rest % params.axis[i].length * params.axis[i].in_stride;
          to += rest % params.axis[i].length * params.axis[i].out_stride;
        }
        *to = *from;
      }
    }
  });
}

}  // namespace tilewright
