// What only the rewritten PTX has to deal with. Without a GPU it is only assembled.
#include <cuda_runtime.h>
#include <gmock/gmock.h>
#include <sys/mman.h>

#include <tilewright/tilewright.hpp>

#include "support/streaming.hpp"
#include "user/streaming/slab_code.hpp"

namespace tilewright::test {
namespace {

using testing::HasSubstr;

constexpr int n = 64 * 1024;

/// Each sets y[i] = x[i] + 1 in its own way, for `k(const float* x, float* y, int n)`.
const std::map<std::string, std::string> ways = {
    {"inline PTX", R"(__global__ void k(const float* x, float* y, int n) {
       unsigned b; float v;
       asm("mov.u32 %0, %%ctaid.x;" : "=r"(b));
       asm("{ .reg .pred p; setp.lt.s32 p, %2, %3; @p ld.global.f32 %0, [%1]; @!p ld.global.f32 %0, [%1+-400000]; }"
           : "=f"(v) : "l"(x + b * 64 + threadIdx.x), "r"(b), "r"(n));
       y[b * 64 + threadIdx.x] = v + 1; })"},
    {"cooperative groups", R"(#include <cooperative_groups.h>
     __global__ void k(const float* x, float* y, int n) {
       const auto i = cooperative_groups::this_grid().thread_rank();
       y[i] = __ldg(x + i) + 1; })"},
    {"vectors", R"(__global__ void k(const float* x, float* y, int n) {
       if (threadIdx.x >= 16) return;
       const float4 v = reinterpret_cast<const float4*>(x)[blockIdx.x * 16 + threadIdx.x];
       reinterpret_cast<float4*>(y)[blockIdx.x * 16 + threadIdx.x] = {v.x + 1, v.y + 1, v.z + 1, v.w + 1}; })"},
    {"cp.async", R"(__global__ void k(const float* x, float* y, int n) {
       __shared__ float s[128];
       const int i = blockIdx.x * 64 + threadIdx.x;
       const unsigned to = __cvta_generic_to_shared(s + threadIdx.x);
       asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" :: "r"(to), "l"(x + i));
       asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" :: "r"(to + 256), "l"(x - 99999), "r"(n < 0 ? 4 : 0));
       asm volatile("cp.async.wait_all;" ::: "memory");
       y[i] = s[threadIdx.x] + s[threadIdx.x + 64] + 1; })"},
    {"pointers in memory", R"(struct Pair { const float* from; float* to; };
     __device__ __noinline__ void step(const Pair* pair, int i) { pair->to[i] = pair->from[i] + 0.5f; }
     __global__ void k(const float* x, float* y, int n) {
       __shared__ float s[64];
       const Pair pairs[] = {{x + blockIdx.x * 64, s}, {s, y + blockIdx.x * 64}};
       for (int j = 0; j < 2 + (n < 0); ++j) step(pairs + j, threadIdx.x);
       if (n < 0) printf("{;%d}// \n", n); })"},
    {"either of two pointers", R"(__global__ void k(const float* x, float* y, int n) {
       const int i = blockIdx.x * 64 + threadIdx.x;
       y[i] = x[i];
       __threadfence();
       const volatile float* from = threadIdx.x % 2 == 0 ? x : y;
       atomicExch(y + i, from[i] + 1); })"},
    {"wmma", R"(#include <mma.h>
     __global__ void k(const float* x, float* y, int n) {
       using namespace nvcuda::wmma;
       if (threadIdx.x >= 32) return;
       fragment<accumulator, 16, 16, 16, float> tile;
       load_matrix_sync(tile, x + blockIdx.x * 256, 16, mem_row_major);
       for (float& one : tile.x) one += 1;
       store_matrix_sync(y + blockIdx.x * 256, tile, 16, mem_row_major); })"},
    {"nvcc", R"(#include <vector>
     __global__ void k(const float* x, float* y, int n) { y[blockIdx.x * 64 + threadIdx.x] = x[blockIdx.x * 64 + threadIdx.x] + 1; })"},
};

KernelSpec spec_for(const std::string& source) {
  KernelSpec spec = thread_a_row(n, {{"x", Split{}}, {"y", Split{}, true}});
  if (source.find("wmma") != std::string::npos) {  // A warp takes 256 elements.

    spec.grid = {"ProblemSize[0] // 256"};
    spec.split_grid.rows_per_block = "256";
  }
  spec.name = "k";
  spec.file = scratch() / "k.cu";
  replace_file(spec.file, source);
  return spec;
}

SlabCode code_of(const std::string& source) {
  const UserKernel kernel(T1File(to_t1(spec_for(source)), "the KernelSpec"));
  std::vector<DeclaredArray> arrays = kernel.declared_layout().arrays;
  for (DeclaredArray& array : arrays) {
    array.elements = n;
    array.element_bytes = 4;
  }
  return kernel.with_arrays(arrays).slab_code(kernel.reference_author(), assumed_gpu());
}

TEST(SlabRewrite, EveryWayToReachMemoryIsCheckedAndAssembles) {
  for (const auto& [name, source] : ways) {
    const SlabCode code = code_of(source);
    EXPECT_THAT(code.ptx.code, HasSubstr("[%tw_at]")) << name;
    EXPECT_GT(code.assemble().registers, 0) << name;
  }
}

TEST(SlabRewrite, WhatCannotRunInSlabsIsRefusedWithTheReason) {
  const auto refusal_of = [](const std::string& source) {
    return refusal([&] { code_of(source); });
  };
  EXPECT_THAT(refusal_of(R"(#include <cooperative_groups.h>
      __global__ void k(const float* x, float* y, int n) { cooperative_groups::this_grid().sync(); })"),
              HasSubstr("its blocks wait for each other"));
  EXPECT_THAT(
      refusal_of("__global__ void __cluster_dims__(2) k(const float* x, float* y, int n) {}"),
      HasSubstr("clusters"));
  EXPECT_THAT(refusal_of(R"(__global__ void k(const float* x, float* y, int n) {
      asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 16;" :: "l"(y), "r"(0)); })"),
              HasSubstr("cp.async.bulk"));
  EXPECT_THAT(refusal_of("struct Two { float *a, *b; }; __global__ void k(Two two, int n) {}"),
              HasSubstr("not part of a struct"));
}

using GpuSlabs = Gpu;

TEST_F(GpuSlabs, EveryWayToReachMemoryIsRight) {
  const std::vector<float> x = pattern<float>(n);
  Context context({.memory_limit = 64 * kib});
  for (const auto& [name, source] : ways) {
    std::vector<float> y(n);
    TunedKernel(context, spec_for(source)).stream(x, y, n);
    for (int i = 0; i < n; ++i) ASSERT_EQ(y[i], x[i] + 1) << name << ' ' << i;
  }
}

TEST_F(GpuSlabs, ArgumentsMayBeInAnyMixOfMemory) {
  Context context({.memory_limit = 64 * kib});
  const TunedKernel kernel(context, spec_for(R"(__constant__ float step[1];
      __global__ void k(const float* x, float* y, int n) { const int i = blockIdx.x * 64 + threadIdx.x; y[i] = x[i] + step[0]; })"));
  const std::vector<float> values = pattern<float>(n);
  const std::unique_ptr<Device> gpu = open_gpu(describe_device(0));
  const DeviceScope scope(gpu->info());
  float step = 0;
  for (const Place from : {Place::device, Place::pinned, Place::pageable}) {
    for (const Place to : {Place::device, Place::pinned, Place::pageable}) {
      const Memory x = gpu->allocate(n * sizeof(float) + 4, from);
      const Memory y = gpu->allocate(n * sizeof(float), to);
      ASSERT_EQ(cudaMemcpy(x.get() + 4, values.data(), n * sizeof(float), cudaMemcpyDefault),
                cudaSuccess);
      kernel.set_constant("step", std::array{++step});
      const tilewright::Run run =
          kernel.stream(std::span(reinterpret_cast<const float*>(x.get() + 4), n),
                        std::span(reinterpret_cast<float*>(y.get()), n), n);
      EXPECT_EQ(run.peak_bytes == 0, from == Place::device && to == Place::device);
      EXPECT_EQ(context.held_bytes(), 0U);
      std::vector<float> result(n);
      ASSERT_EQ(cudaMemcpy(result.data(), y.get(), n * sizeof(float), cudaMemcpyDefault),
                cudaSuccess);
      for (int i = 0; i < n; ++i) ASSERT_EQ(result[i], values[i] + step) << i;
    }
  }
}

using GpuLongArrays = Gpu;

TEST_F(GpuLongArrays, AMappedArrayOfOverFourBillionElementsIsStreamed) {
  const std::size_t count = (std::size_t{1} << 32) + 1000003;
  void* const pages = mmap(nullptr, count, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  const std::span x(static_cast<unsigned char*>(pages), count);
  x[5] = x[count / 2] = x[count - 1] = 1;
  std::vector<unsigned long long> positions = {0};
  Streamed(0, 16 * mib,
           R"(__global__ void k(const unsigned char* x, unsigned long long* positions, size_t n) {
      const size_t i = size_t(blockIdx.x) * 64 + threadIdx.x;
      if (i < n && x[i] != 0) atomicAdd(positions, i); })",
           thread_a_row(count, {{"x", Split{}}, {.name = "positions", .reduce = Reduce::sum}}))(
      x, positions, count);
  munmap(pages, count);
  EXPECT_EQ(positions[0], 5 + count / 2 + count - 1);
}

TEST_F(GpuLongArrays, AKernelSpecIsTunedOnHostDataAndItsWinnerStreams) {
  KernelSpec spec = spec_for(R"(__global__ void k(const float* x, float* y, int n) {
      const int i = blockIdx.x * 64 + threadIdx.x; y[i] = x[i] + V; })");
  spec.parameters = {{"V", {2, 1}}};
  const std::vector<float> x = pattern<float>(n);
  std::vector<float> expected = x;
  for (float& number : expected) ++number;
  Context context({.memory_limit = 256 * kib});
  const TuneResult result =
      tune(context, spec, {arg::input(x), arg::output(expected), arg::scalar(n)},
           {.data = TuneOptions::Data::pinned});
  EXPECT_THAT(result.config, testing::AllOf(HasSubstr("V=1"), HasSubstr("streams=")));
  std::vector<float> y(n);
  TunedKernel(context, spec).stream(x, y, n);
  EXPECT_EQ(y, expected);
}

}  // namespace
}  // namespace tilewright::test
