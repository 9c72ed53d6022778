#include "bench/cases.hpp"

#include "kernels/operations.hpp"
#include "tilewright/error.hpp"

namespace tilewright {

std::vector<Problem> standard_cases() {
  return {
      parse_problem("transpose/f32/8192x8192/device"),
      parse_problem("transpose-inplace/f32/8192x8192/device"),
      parse_problem("gemm/f32/4096x4096x4096/device"),
      parse_problem("gemm/f64/4096x4096x4096/device"),
      parse_problem("transpose/f32/20000x20000/pinned@256MiB"),
      parse_problem("transpose/f32/30000x30000/pinned@2GiB"),
      parse_problem("transpose/f32/30000x30000/pinned@16MiB"),
      parse_problem("transpose/f32/30000x30000/pinned@1MiB"),
      parse_problem("transpose/f32/30000x30000/pageable@256MiB"),
      parse_problem("transpose-inplace/f32/30000x30000/pinned@256MiB"),
      parse_problem("gemm/f32/8192x8192x8192/pinned@64MiB"),
      parse_problem("gemm/f32/32768x32768x32768/pinned@256MiB"),
      parse_problem("gemm/f32/32768x32768x32768/pageable@256MiB"),
      parse_problem("map/f32/500000000/pinned@64MiB"),
  };
}

std::vector<Problem> cases_of(const Store& store, const DeviceInfo& device) {
  std::vector<Problem> cases;
  for (const Entry& entry : store.entries) {
    try {
      cases.push_back(find_matrix_operation(entry.problem.op).complete(entry.problem, device));
    } catch (const InputError&) {
      // A user's own kernel or function, whose source is not at hand.
    }
  }
  return cases;
}

}  // namespace tilewright
