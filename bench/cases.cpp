#include "bench/cases.hpp"

#include "kernels/operations.hpp"
#include "tilewright/error.hpp"

namespace tilewright {

std::vector<Problem> standard_cases() {
  return {
      parse_problem("transpose/f32/8192x8192/device"),
      parse_problem("transpose-inplace/f32/8192x8192/device"),
      parse_problem("transpose/f32/16384x16384/device"),
      parse_problem("transpose/f32/30000x30000/device"),
      parse_problem("transpose/f32/10007x9973/device"),
      parse_problem("transpose/f32/50000000x3/device"),
      parse_problem("transpose/f32/3x50000000/device"),
      parse_problem("transpose/f32/100x2000000/device"),
      parse_problem("transpose/u8/32768x32768/device"),
      parse_problem("transpose/f16/16384x16384/device"),
      parse_problem("transpose/f64/16384x16384/device"),
      parse_problem("transpose-inplace/f32/20000x20000/device"),
      parse_problem("transpose-inplace/f32/20000x12001/device"),
      parse_problem("transpose/u8/120x3000001/device"),
      parse_problem("permute/f32/96x75x96x80:2,0,3,1/device"),
      parse_problem("permute/f32/112x15x15x15x5x32:5,4,3,2,1,0/device"),
      parse_problem("permute/u8/256x512x512x3:0,3,1,2/device"),
      parse_problem("permute/bf16/64x2048x32x64:0,2,1,3/device"),
      parse_problem("gemm/f32/4096x4096x4096/device"),
      parse_problem("gemm/f64/4096x4096x4096/device"),
      parse_problem("gemm/f32/8192x8192x8192/device"),
      parse_problem("gemm/f32/4097x4097x4097/device"),
      parse_problem("gemm/f32/256x256x1048576/device"),
      parse_problem("gemm/f32split/8192x8192x8192/device"),
      parse_problem("gemm/f32split/4097x4097x4097/device"),
      parse_problem("gemm/f32split/1536x1536x1024/device"),
      parse_problem("gemm/f32split/512x512x1024/device"),
      parse_problem("gemm/f64/8192x8192x8192/device"),
      parse_problem("gemm/bf16/8192x8192x8192/device"),
      parse_problem("gemm/bf16/4097x4097x4097/device"),
      parse_problem("gemm/f32/256x256x256/device"),
      parse_problem("gemm/f32/512x512x512/device"),
      parse_problem("gemm/f32/1x8192x8192/device"),
      parse_problem("gemm/f32/16x8192x8192/device"),
      parse_problem("gemm/f32/8192x1x8192/device"),
      parse_problem("gemm/f32/64x64x1000000/device"),
      parse_problem("gemm/f64/8192x1x8192/device"),
      parse_problem("gemm/bf16/1024x1024x1024/device"),
      parse_problem("gemm/bf16/16x8192x8192/device"),
      parse_problem("gemm/bf16/128x4096x4096/device"),
      parse_problem("gemm/bf16/16384x16384x64/device"),
      parse_problem("transpose/f32/20000x20000/pinned@256MiB"),
      parse_problem("transpose/f32/30000x30000/pinned@2GiB"),
      parse_problem("transpose/f32/30000x30000/pinned@16MiB"),
      parse_problem("transpose/f32/30000x30000/pinned@1MiB"),
      parse_problem("transpose/f32/30000x30000/pageable@256MiB"),
      parse_problem("transpose-inplace/f32/30000x30000/pinned@256MiB"),
      parse_problem("permute/f32/1000x1000x1000:2,1,0/pinned@256MiB"),
      parse_problem("gemm/f32/8192x8192x8192/pinned@64MiB"),
      parse_problem("gemm/f32/32768x32768x32768/pinned@256MiB"),
      parse_problem("gemm/f32/32768x32768x32768/pageable@256MiB"),
      parse_problem("gemm/f32/32768x32768x32768/pinned@2GiB"),
      parse_problem("gemm/f32split/32768x32768x32768/pinned@2GiB"),
      parse_problem("gemm/f64/24576x24576x24576/pinned@2GiB"),
      parse_problem("map/f32/500000000/pinned@64MiB"),
  };
}

const MatrixOperation& operation_of(const Problem& problem, const MatrixOperation& system) {
  return problem.op == system.name() ? system : find_matrix_operation(problem.op);
}

std::vector<Problem> cases_of(const Store& store, const MatrixOperation& system,
                              const DeviceInfo& device) {
  std::vector<Problem> cases;
  for (const Entry& entry : store.entries) {
    if (entry.problem.is_users()) continue;
    try {
      cases.push_back(operation_of(entry.problem, system).complete(entry.problem, device));
    } catch (const InputError&) {
      // The entry is for a user's own function or matrix, which the benchmark does not have.
    }
  }
  return cases;
}

}  // namespace tilewright
