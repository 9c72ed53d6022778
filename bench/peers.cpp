// cuBLAS is column-major, and sees each of our matrices as its transpose. So C = A B is asked for
// as C' = B' A', which moves no data.
#include "bench/peers.hpp"

#include <cublasXt.h>
#include <cublas_v2.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <set>

#include "io/stopwatch.hpp"
#include "kernels/gemm/detail/arguments.hpp"
#include "kernels/operations.hpp"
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
void transpose_with(Geam geam, cublasHandle_t handle, const Matrix& in, const Matrix& out, T one) {
  const T zero{};
  auto* result = static_cast<T*>(out.data);
  check(geam(handle, CUBLAS_OP_T, CUBLAS_OP_N, in.rows, in.cols, &one, static_cast<T*>(in.data),
             in.stride, &zero, result, out.stride, result, out.stride),
        "cublas geam");
}

template <class T, class Gemm, class Handle>
void multiply_with(Gemm gemm, Handle handle, const GemmParams& x) {
  const auto alpha = static_cast<T>(x.alpha);
  const auto beta = static_cast<T>(x.beta);
  check(gemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, x.c.cols, x.c.rows, x.a.cols, &alpha,
             static_cast<T*>(x.b.data), x.b.stride, static_cast<T*>(x.a.data), x.a.stride, &beta,
             static_cast<T*>(x.c.data), x.c.stride),
        "cublasXt gemm");
}

template <class Real>
void multiply_ex(cublasHandle_t handle, const GemmParams& x, cudaDataType type) {
  const auto alpha = static_cast<Real>(x.alpha);
  const auto beta = static_cast<Real>(x.beta);
  check(cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, x.c.cols, x.c.rows, x.a.cols, &alpha,
                     x.b.data, type, x.b.stride, x.a.data, type, x.a.stride, &beta, x.c.data, type,
                     x.c.stride, sizeof(Real) == 4 ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F,
                     CUBLAS_GEMM_DEFAULT),
        "cublasGemmEx");
}

std::shared_ptr<cublasContext> cublas_on(Stream& stream) {
  cublasHandle_t created = nullptr;
  check(cublasCreate(&created), "cublasCreate");
  std::shared_ptr<cublasContext> handle(created, cublasDestroy);
  check(cublasSetStream(created, stream.handle()), "cublasSetStream");
  return handle;
}

struct XtMode {
  int block;
  cublasXtPinnedMemMode_t pinning;
  double seconds = 0;
};

/// `x` must outlive the job.
Job cublasxt_job(const Setting& setting, const XtMode& mode, const Arguments& x) {
  cublasXtHandle_t created = nullptr;
  check(cublasXtCreate(&created), "cublasXtCreate");
  const std::shared_ptr<cublasXtContext> handle(created, cublasXtDestroy);
  int gpu = setting.device.info().index;
  check(cublasXtDeviceSelect(created, 1, &gpu), "cublasXtDeviceSelect");
  check(cublasXtSetBlockDim(created, mode.block), "cublasXtSetBlockDim");
  check(cublasXtSetPinningMemMode(created, mode.pinning), "cublasXtSetPinningMemMode");
  return [handle, &x, single = element_bytes(setting.problem.dtype) == 4](Stream&) {
    single ? multiply_with<float>(cublasXtSgemm, handle.get(), gemm_params(x))
           : multiply_with<double>(cublasXtDgemm, handle.get(), gemm_params(x));
  };
}

void time_each(std::vector<XtMode>& modes, const Setting& setting, const Arguments& x, int runs) {
  for (XtMode& mode : modes) {
    const Job job = cublasxt_job(setting, mode, x);
    for (int run = 0; run < runs; ++run) {
      const Stopwatch wall;
      job(setting.timer.stream());
      mode.seconds = wall.seconds();
    }
  }
}

/// A poor mode takes a minute on a large GEMM. So all modes are timed on a small GEMM in the same
/// buffers, and only those that come close to the best are timed at the full size.
XtMode fastest(std::vector<XtMode> modes, const Setting& setting) {
  const Arguments& whole = setting.matrices().arguments();
  Shape sides = setting.problem.shape;
  for (std::int64_t& side : sides)
    side = std::min<Index>(side, std::max(4 * modes.back().block, 2048));
  Arguments trial = gemm_operation().arguments({"gemm", setting.problem.dtype, sides});
  for (int i = 0; i < trial.size(); ++i) trial[i].data = whole[i].data;
  time_each(modes, setting, trial, 2);

  // Pinning is a larger part of a small GEMM's time, so a mode that pins is compared only with
  // others that pin.
  std::erase_if(modes, [all = modes](const XtMode& mode) {
    return std::ranges::any_of(all, [&](const XtMode& rival) {
      return rival.pinning >= mode.pinning && 1.5 * rival.seconds < mode.seconds;
    });
  });
  if (modes.size() > 1 && sides != setting.problem.shape) time_each(modes, setting, whole, 1);
  return std::ranges::min(modes, {}, &XtMode::seconds);
}

}  // namespace

bool cublas_has(const Problem& problem) {
  return !problem.streamed() &&
         ((problem.op == "transpose" && element_bytes(problem.dtype) >= 4) ||
          problem.op == "gemm") &&
         std::ranges::max(problem.shape) <= std::numeric_limits<int>::max();
}

Job cublas_gemm(const Arguments& x, Stream& stream) {
  const auto type = static_cast<cudaDataType>(x.output().type.cuda_type);
  return [handle = cublas_on(stream), &x, type](Stream&) {
    (type == CUDA_R_64F ? multiply_ex<double> : multiply_ex<float>)(handle.get(), gemm_params(x),
                                                                    type);
  };
}

Contender cublas_peer(const Setting& setting) {
  const Arguments& x = setting.matrices().arguments();
  Stream& stream = setting.timer.stream();
  if (setting.problem.op == "gemm") {
    // In its default mode, which is the fastest, cuBLAS may round the split-K partial sums of a
    // 16-bit GEMM.
    return {.job = cublas_gemm(x, stream),
            .rounds_partial_sums = element_bytes(setting.problem.dtype) == 2};
  }
  return {[handle = cublas_on(stream), &x, bytes = element_bytes(setting.problem.dtype)](Stream&) {
    if (bytes == 4) transpose_with(cublasSgeam, handle.get(), x[0], x[1], 1.0F);
    if (bytes == 8) transpose_with(cublasDgeam, handle.get(), x[0], x[1], 1.0);
    if (bytes == 16) transpose_with(cublasZgeam, handle.get(), x[0], x[1], cuDoubleComplex{1, 0});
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
  std::vector<XtMode> modes;
  const auto power_of_two = static_cast<int>(std::bit_floor(static_cast<unsigned>(largest)));
  for (const int block :
       std::set{largest, power_of_two, std::max(step, largest / 2 / step * step)}) {
    modes.push_back({block, CUBLASXT_PINNING_DISABLED});
    if (problem.data != Place::pinned) modes.push_back({block, CUBLASXT_PINNING_ENABLED});
  }
  const XtMode best = fastest(modes, setting);
  return {cublasxt_job(setting, best, setting.matrices().arguments()), [best] {
            return fmt::format("block={},pinning={}", best.block, static_cast<int>(best.pinning));
          }};
}

}  // namespace tilewright
