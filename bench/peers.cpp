// cuBLAS is column-major, and sees each of our matrices as its transpose. So C = A B is asked for
// as C' = B' A', which moves no data.
#include "bench/peers.hpp"

#include <cublasXt.h>
#include <cublas_v2.h>
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <set>

#include "tilewright/error.hpp"

namespace tilewright {
namespace {

void check(cublasStatus_t status, std::string_view action) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  const std::string message = fmt::format("{} failed: {}", action, cublasGetStatusString(status));
  if (status == CUBLAS_STATUS_ALLOC_FAILED) throw OutOfMemory(message);
  throw Error(message);
}

template <class T, class Geam>
void transpose_with(Geam geam, cublasHandle_t handle, const Operands& x, T one) {
  const T zero{};
  auto* out = static_cast<T*>(x.c.data);
  check(geam(handle, CUBLAS_OP_T, CUBLAS_OP_N, x.a.rows, x.a.cols, &one, static_cast<T*>(x.a.data),
             x.a.stride, &zero, out, x.c.stride, out, x.c.stride),
        "cublas geam");
}

/// cublasXgemm and cublasXtXgemm take the same arguments.
template <class T, class Gemm, class Handle>
void multiply_with(Gemm gemm, Handle handle, const Operands& x) {
  const auto alpha = static_cast<T>(x.alpha);
  const auto beta = static_cast<T>(x.beta);
  check(gemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, x.c.cols, x.c.rows, x.a.cols, &alpha,
             static_cast<T*>(x.b.data), x.b.stride, static_cast<T*>(x.a.data), x.a.stride, &beta,
             static_cast<T*>(x.c.data), x.c.stride),
        "cublas gemm");
}

template <class T>
cublasStatus_t gemm_ex(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m,
                       int n, int k, const T* alpha, const T* a, int lda, const T* b, int ldb,
                       const T* beta, T* c, int ldc) {
  constexpr cudaDataType type = sizeof(T) == 4 ? CUDA_R_32F : CUDA_R_64F;
  return cublasGemmEx(handle, op_a, op_b, m, n, k, alpha, a, type, lda, b, type, ldb, beta, c, type,
                      ldc, sizeof(T) == 4 ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F,
                      CUBLAS_GEMM_DEFAULT);
}

Job cublasxt_job(const Setting& setting, int block, cublasXtPinnedMemMode_t pinning) {
  cublasXtHandle_t created = nullptr;
  check(cublasXtCreate(&created), "cublasXtCreate");
  const std::shared_ptr<cublasXtContext> handle(created, cublasXtDestroy);
  int gpu = setting.device.info().index;
  check(cublasXtDeviceSelect(created, 1, &gpu), "cublasXtDeviceSelect");
  check(cublasXtSetBlockDim(created, block), "cublasXtSetBlockDim");
  check(cublasXtSetPinningMemMode(created, pinning), "cublasXtSetPinningMemMode");
  return
      [handle, &x = setting.workload.operands(), single = setting.problem.dtype == "f32"](Stream&) {
        single ? multiply_with<float>(cublasXtSgemm, handle.get(), x)
               : multiply_with<double>(cublasXtDgemm, handle.get(), x);
      };
}

}  // namespace

bool cublas_has(const Problem& problem) {
  return !problem.streamed() && problem.op != "transpose-inplace" &&
         element_bytes(problem.dtype) >= 4 &&
         std::ranges::max(problem.shape) <= std::numeric_limits<int>::max();
}

Contender cublas_peer(const Setting& setting) {
  cublasHandle_t created = nullptr;
  check(cublasCreate(&created), "cublasCreate");
  const std::shared_ptr<cublasContext> handle(created, cublasDestroy);
  check(cublasSetStream(created, setting.timer.stream().handle()), "cublasSetStream");
  return {[handle, &x = setting.workload.operands(), is_gemm = setting.problem.op == "gemm",
           bytes = element_bytes(setting.problem.dtype)](Stream&) {
    if (is_gemm && bytes == 4) multiply_with<float>(gemm_ex<float>, handle.get(), x);
    if (is_gemm && bytes == 8) multiply_with<double>(gemm_ex<double>, handle.get(), x);
    if (!is_gemm && bytes == 4) transpose_with(cublasSgeam, handle.get(), x, 1.0F);
    if (!is_gemm && bytes == 8) transpose_with(cublasDgeam, handle.get(), x, 1.0);
    if (!is_gemm && bytes == 16)
      transpose_with(cublasZgeam, handle.get(), x, cuDoubleComplex{1, 0});
  }};
}

Contender cublasxt_peer(const Setting& setting) {
  constexpr int blocks_held = 10;
  constexpr int step = 32;
  const Problem& problem = setting.problem;
  const double fits = std::sqrt(static_cast<double>(*problem.memory_limit) / blocks_held /
                                element_bytes(problem.dtype));
  const auto largest =
      static_cast<int>(std::min<double>(fits, round_up(std::ranges::max(problem.shape), step))) /
      step * step;
  if (largest == 0) throw OutOfMemory("no block of cublasXt fits the limit");

  // A smaller block moves more bytes, but may divide the problem better or overlap more.
  Contender best;
  double best_ms = std::numeric_limits<double>::max();
  const auto power_of_two = static_cast<int>(std::bit_floor(static_cast<unsigned>(largest)));
  for (const int block :
       std::set{largest, power_of_two, std::max(step, largest / 2 / step * step)}) {
    for (const auto pinning : {CUBLASXT_PINNING_DISABLED, CUBLASXT_PINNING_ENABLED}) {
      if (pinning == CUBLASXT_PINNING_ENABLED && problem.data == Place::pinned) continue;
      const Job job = cublasxt_job(setting, block, pinning);
      const double time_ms = setting.timer.time(job, problem.data, {.most_samples = 1}).median_ms;
      if (time_ms >= best_ms) continue;
      best_ms = time_ms;
      best = {job,
              [=] { return fmt::format("block={},pinning={}", block, static_cast<int>(pinning)); }};
    }
  }
  return best;
}

}  // namespace tilewright
