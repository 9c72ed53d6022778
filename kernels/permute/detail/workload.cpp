#include "kernels/permute/detail/workload.hpp"

#include <fmt/format.h>

#include <atomic>
#include <cstring>
#include <utility>

namespace tilewright {

// It works from the problem's own shape and axes, so that it also checks how they were merged.
std::optional<std::string> PermuteWorkload::judge_output() {
  const auto rank = static_cast<int>(problem_.shape.size());
  PerAxis length{};  // For the output's axes, from the innermost out.
  PerAxis stride{};  // In the input.
  for (int i = 0; i < rank; ++i) {
    const int axis = problem_.axes[rank - 1 - i];
    length[i] = problem_.shape[axis];
    stride[i] = 1;
    for (int inner = axis + 1; inner < rank; ++inner) stride[i] *= problem_.shape[inner];
  }

  std::atomic<Index> wrong = 0;
  with_element(element_bytes_, [&]<class Element>(Element) {
    out().read([&, seed = seed_](const Segment& part) {
      PerAxis place{};
      Index from = 0;
      for (Index i = 0, rest = part.col; i < rank; rest /= length[i++]) {
        place[i] = rest % length[i];
        from += place[i] * stride[i];
      }
      Index differing = 0;
      for (Index done = 0; done < part.count; ++done) {
        const auto expected = input_element<Element>(seed, from);
        differing +=
            std::memcmp(part.data + done * sizeof(Element), &expected, sizeof(Element)) != 0;
        for (int i = 0; i < rank; ++i) {
          from += stride[i];
          if (++place[i] < length[i]) break;
          from -= std::exchange(place[i], 0) * stride[i];
        }
      }
      if (differing > 0) wrong += differing;
    });
  });
  if (wrong == 0) return std::nullopt;
  return fmt::format("{} of {} elements are wrong", wrong.load(), elements(out().matrix()));
}

}  // namespace tilewright
