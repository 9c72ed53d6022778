// The mock's kernels, each of which takes one parameter struct. A launch checks that its code and
// its memory still exist when it runs.
#include "kernels/gemm/detail/hopper/arguments.cuh"
#include "kernels/gemm/detail/hopper/repack_arguments.cuh"
#include "kernels/gemm/detail/params.cuh"
#include "kernels/map/detail/params.cuh"
#include "kernels/solve/detail/params.cuh"
#include "kernels/transpose/detail/params.cuh"
#include "kernels/transpose/detail/rectangle/pieces.cuh"
#include "mock_gpus.cuh"

using namespace tilewright;
using namespace tilewright::test::mock;

namespace {

void transpose(const Matrix& in, const Matrix& out) {
  if (in.data == nullptr || in.rows != out.cols || in.cols != out.rows) return;
  for (long long row = 0; row < in.rows; ++row) {
    for (long long col = 0; col < in.cols; ++col)
      static_cast<int*>(out.data)[col * out.stride + row] =
          static_cast<int*>(in.data)[row * in.stride + col];
  }
}

/// The memory that a launch uses.
std::vector<const void*> pointers_of(const std::string& kernel, const void* params) {
  if (kernel == "transpose_save" || kernel == "transpose_slabs") {
    const auto& x = *static_cast<const PiecesParams*>(params);
    return {x.all.data, x.saved.data};
  }
  if (kernel.starts_with("transpose_")) {
    const auto& x = *static_cast<const TransposeParams*>(params);
    return {x.in.data, x.out.data, x.scratch.data};
  }
  if (kernel == "gemm_repack") {
    const auto& x = *static_cast<const RepackBoth*>(params);
    return {x.a.in.data, x.a.out.data, x.b.in.data, x.b.out.data};
  }
  if (kernel.starts_with("gemm_")) {
    const bool has_tensor_maps = kernel == "gemm_wgmma" || kernel == "gemm_split";
    const auto& x = has_tensor_maps ? static_cast<const TmaParams*>(params)->params
                                    : *static_cast<const GemmParams*>(params);
    return {x.a.data, x.b.data, x.c.data, x.sums.data, x.scratch.data};
  }
  if (kernel.starts_with("solve_")) {
    const auto& x = *static_cast<const sparse::SolveParams*>(params);
    return {x.b.data, x.x.data, x.table.data, x.scratch.data};
  }
  if (!kernel.starts_with("map_")) return {};
  const auto& x = *static_cast<const MapParams*>(params);
  return {x.in, x.out};
}

}  // namespace

extern "C" {

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void*, cudaJitOption*, void**,
                                unsigned, cudaLibraryOption*, void**, unsigned) {
  static std::list<CUlib_st> libraries;
  const Call call;
  ++state.slow_calls;
  ++state.loaded_kernels;
  *library = &libraries.emplace_back();
  return cudaSuccess;
}
cudaError_t cudaLibraryUnload(cudaLibrary_t library) {
  const Call call;
  --state.loaded_kernels;
  library->loaded = false;
  return cudaSuccess;
}
cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name) {
  library->kernel = name;
  *kernel = reinterpret_cast<cudaKernel_t>(library);
  return cudaSuccess;
}
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void*) {
  const Call call;
  attributes->maxThreadsPerBlock = 1024;
  return cudaSuccess;
}
cudaError_t cudaFuncSetAttribute(const void*, cudaFuncAttribute, int) { return cudaSuccess; }
cudaError_t cudaLaunchKernel(const void* kernel, dim3, dim3, void** arguments, size_t,
                             cudaStream_t handle) {
  const Call call;
  const auto* const library = static_cast<const CUlib_st*>(kernel);
  const std::string& name = library->kernel;
  TransposeParams x{};
  if (name.starts_with("transpose_") && name != "transpose_save" && name != "transpose_slabs")
    x = *static_cast<const TransposeParams*>(arguments[0]);
  std::map<const void*, int> used;
  for (const void* data : pointers_of(name, arguments[0])) {
    if (const Allocation* allocation = allocation_of(data)) used[data] = allocation->serial;
  }
  CUstream_st& stream = stream_of(handle);
  const int queued = stream.capture == nullptr ? 1 : 0;
  state.queued_launches += queued;
  return stream.add([=] {
    state.queued_launches -= queued;
    bool intact = library->loaded;
    for (const auto& [data, serial] : used) {
      intact = intact && allocation_of(data) != nullptr && allocation_of(data)->serial == serial;
      state.used_allocations.insert(serial);
    }
    if (!intact) ++state.faults;
    if (intact && x.in.data != x.out.data) transpose(x.in, x.out);
  });
}

}  // extern "C"
