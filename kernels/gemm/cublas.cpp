// cuBLAS as a variant, so that users get the faster of it and our own kernels on any GPU.
//
// It is column-major, and sees each of our matrices as its transpose. So C = A B is asked for as
// C' = B' A', which moves no data.
#include <cublas_v2.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "io/quantities.hpp"
#include "kernels/gemm/variants.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

/// The library takes long to load, so only a program that uses it pays for that.
template <class Function>
Function* cublas_function(const char* name) {
  static void* const library =
      dlopen(fmt::format("libcublas.so.{}", CUBLAS_VER_MAJOR).c_str(), RTLD_LAZY);
  void* const function = library == nullptr ? nullptr : dlsym(library, name);
  if (function == nullptr) {
    throw Error(fmt::format("cuBLAS {} cannot be loaded: install it, or set own_kernels_only",
                            CUBLAS_VER_MAJOR));
  }
  return reinterpret_cast<Function*>(function);
}

#define CUBLAS_FUNCTION(name) cublas_function<decltype(name)>(#name)

class Cublas {
 public:
  explicit Cublas(std::string_view dtype)
      : type_(static_cast<cudaDataType>(element_type(dtype).cuda_type)) {
    cublasHandle_t created = nullptr;
    check(CUBLAS_FUNCTION(cublasCreate_v2)(&created), "cublasCreate");
    handle_.reset(created, CUBLAS_FUNCTION(cublasDestroy_v2));
    // Otherwise cuBLAS may round split-K partial sums to 16 bits before it adds them.
    check(CUBLAS_FUNCTION(cublasSetMathMode)(created,
                                             CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION),
          "cublasSetMathMode");
  }

  void operator()(const GemmParams& x, Stream& stream) const {
    if (elements(x.c) == 0) return;
    // The order matters, because setting the stream resets the workspace.
    check(set_stream_(handle_.get(), stream.handle()), "cublasSetStream");
    check(set_workspace_(handle_.get(), x.scratch.data, x.scratch.cols), "cublasSetWorkspace");

    const auto order = [](const Matrix& m) { return m.column_major ? CUBLAS_OP_T : CUBLAS_OP_N; };
    const auto stride = [](const Matrix& m) { return std::max<Index>(m.stride, 1); };
    const auto multiply = [&]<class Real>(Real alpha, Real beta, cublasComputeType_t sums) {
      check(gemm_(handle_.get(), order(x.b), order(x.a), x.c.cols, x.c.rows, x.a.cols, &alpha,
                  x.b.data, type_, stride(x.b), x.a.data, type_, stride(x.a), &beta, x.c.data,
                  type_, x.c.stride, sums, CUBLAS_GEMM_DEFAULT),
            "cublasGemmEx");
    };
    type_ == CUDA_R_64F
        ? multiply(x.alpha, x.beta, CUBLAS_COMPUTE_64F)
        : multiply(static_cast<float>(x.alpha), static_cast<float>(x.beta), CUBLAS_COMPUTE_32F);
  }

 private:
  static void check(cublasStatus_t status, std::string_view action) {
    if (status == CUBLAS_STATUS_SUCCESS) return;
    const std::string message =
        fmt::format("{} failed: {}", action, CUBLAS_FUNCTION(cublasGetStatusString)(status));
    if (status == CUBLAS_STATUS_ALLOC_FAILED) throw OutOfMemory(message);
    throw Error(message);
  }

  cudaDataType type_;
  std::shared_ptr<cublasContext> handle_;
  decltype(cublasSetStream_v2)* set_stream_ = CUBLAS_FUNCTION(cublasSetStream_v2);
  decltype(cublasSetWorkspace_v2)* set_workspace_ = CUBLAS_FUNCTION(cublasSetWorkspace_v2);
  decltype(cublasGemmEx_64)* gemm_ = CUBLAS_FUNCTION(cublasGemmEx_64);
};

}  // namespace

Variant cublas_variant() {
  return {.name = "cublas",
          .summary = "calls NVIDIA's cuBLAS, and is not Tilewright's own",
          .file = "kernels/gemm/cublas.cpp",
          .parameters = {},
          // Its manual recommends 32 MiB on Hopper, and 4 on most others.
          .scratch =
              [](const Config&, const GemmParams&, int) {
                return ScratchNeed{4 * mib, 28 * mib};
              },
          .assemble = [](const Assembly& assembly) -> Launch { return Cublas(assembly.dtype); }};
}

}  // namespace tilewright
