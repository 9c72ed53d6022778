#include "kernels/transpose/detail/workload.hpp"

#include <fmt/format.h>

#include <atomic>
#include <cstring>

namespace tilewright {
namespace {

/// The ceiling copies on all cores, because the transposes run on all of them.
void copy_on_host(std::byte* to, const std::byte* from, std::size_t bytes) {
#pragma omp parallel for
  for (std::size_t done = 0; done < bytes; done += mib) {
    std::memcpy(to + done, from + done, std::min(mib, bytes - done));
  }
}

}  // namespace

TransposeWorkload::TransposeWorkload(const MatrixOperation& operation, const Problem& problem,
                                     Device& device)
    : MatrixWorkload(operation, problem, device) {
  renew_inputs();
}

void TransposeWorkload::write_inputs() {
  with_element(element_bytes_, [&]<class Element>(Element) {
    in().write([cols = in().matrix().cols, seed = seed_](const Segment& part) {
      auto* const data = reinterpret_cast<Element*>(part.data);
      const Index first = part.row * cols + part.col;
      for (Index i = 0, count = part.count; i < count; ++i)
        data[i] = input_element<Element>(seed, first + i);
    });
  });
}

Job TransposeWorkload::ceiling() {
  if (problem_.streamed()) return pcie_ceiling();
  const std::size_t bytes = elements(out().matrix()) * element_bytes_;
  const auto* from = static_cast<std::byte*>(in().matrix().data);
  const std::shared_ptr<std::byte> spare =
      in_place() ? device_.allocate(bytes, Place::device) : nullptr;
  std::byte* to = in_place() ? spare.get() : static_cast<std::byte*>(out().matrix().data);
  return [spare, to, from, bytes, gpu = device_.info().is_gpu()](Stream& stream) {
    if (gpu) {
      stream.copy({.to = to, .from = from, .row_bytes = bytes});
    } else {
      stream.call([=] { copy_on_host(to, from, bytes); });
    }
  };
}

// Of N elements, a transpose brings the one from position p cols mod (N - 1) to p, and the last
// stays. So after r runs in place, p holds the one from p cols^r mod (N - 1).
std::optional<std::string> TransposeWorkload::judge_output() {
  const Matrix& result = out().matrix();
  const Index last = elements(result) - 1;
  const Index modulus = std::max<Index>(last, 1);
  const auto times = [modulus](Index one, Index other) {
    __extension__ using Wide = __int128;
    return static_cast<Index>(Wide{one} * other % modulus);
  };
  Index step = 1;
  for (std::int64_t run = 0; run < (in_place() ? runs_ : 1); ++run)
    step = times(step, problem_.shape[1]);

  std::atomic<Index> wrong = 0;
  with_element(element_bytes_, [&]<class Element>(Element) {
    out().read([&, seed = seed_](const Segment& part) {
      const Index first = part.row * result.cols + part.col;
      Index differing = 0;
      for (Index i = 0, from = times(first, step); i < part.count; ++i) {
        const auto expected = input_element<Element>(seed, first + i == last ? last : from);
        differing += std::memcmp(part.data + i * sizeof(Element), &expected, sizeof(Element)) != 0;
        from += from + step < modulus ? step : step - modulus;
      }
      if (differing > 0) wrong += differing;
    });
  });
  if (wrong == 0) return std::nullopt;
  return fmt::format("{} of {} elements are wrong", wrong.load(), elements(result));
}

}  // namespace tilewright
