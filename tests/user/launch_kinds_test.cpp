// Cooperative launches, clusters, and grids that follow the GPU's size.
#include <cuda_runtime_api.h>
#include <fmt/format.h>

#include "device/gpu_kernel.hpp"
#include "support/saxpy_problem.hpp"
#include "tilewright/tilewright.hpp"
#include "tuner/evaluation_json.hpp"

namespace tilewright::test {
namespace {

const std::string nvcc = TILEWRIGHT_NVCC " -ccbin " TILEWRIGHT_HOST_COMPILER " -std=c++17 ";

class LaunchKinds : public SaxpyProblem {};

TEST_F(LaunchKinds, AGridFollowsTheGpuAndIsMadeOfWholeClusters) {
  kernel["GlobalSize"]["X"] = "2 * Multiprocessors";
  kernel["ClusterSize"]["X"] = "ITEMS";
  const auto launch = [&](std::int64_t items, int processors) {
    DeviceInfo gpu = server_sm90();
    gpu.processors = processors;
    const UserKernel user = load();
    Config config = default_config(user, user.problem(), gpu);
    config.values["ITEMS"] = items;
    const Dimensions dimensions = user.dimensions({}, config).value();
    require_launchable(dimensions, gpu);
    return dimensions;
  };
  EXPECT_EQ(launch(1, 10), (Dimensions{{20, 1, 1}, {256, 1, 1}}));
  EXPECT_EQ(launch(16, 8), (Dimensions{{16, 1, 1}, {256, 1, 1}, 0, {16, 1, 1}}));
  // The tuner tells launches apart by this text.
  EXPECT_NE(tilewright::json_of(launch(2, 8)), tilewright::json_of(launch(4, 8)));
  EXPECT_THAT(refusal([&] { launch(8, 10); }), HasSubstr("not made of whole clusters of 8x1x1"));
  EXPECT_THAT(refusal([&] { launch(32, 16); }), HasSubstr("it can have 16"));
}

TEST_F(LaunchKinds, TheExportedHeaderKnowsThemAndLeavesATemplatesNamesAlone) {
  write_source("template <int ITEMS> __global__ void saxpy(int, float, const float*, float*) {}");
  kernel.update(
      Json::parse(R"({"KernelName": "saxpy<ITEMS>", "ProblemSize": [8], "Cooperative": true,
      "GlobalSize": {"X": "Multiprocessors * ProblemSize[0]"}, "ClusterSize": {"X": "ITEMS"}})"));
  save();
  const UserKernel user = load();
  DeviceInfo gpu = server_sm90();
  gpu.processors = 10;
  user.spaces({}, gpu);
  const Config config = {user.name(), {{"BLOCK", 128}, {"ITEMS", 4}}};
  const Entry entry = {.problem = user.problem(),
                       .config = config,
                       .source_hash = user.source_hash({}),
                       .dimensions = user.dimensions({}, config),
                       .kernel = user.record(),
                       .ragged = true};
  replace_file(scratch() / "mine/best.json", to_json_text({{"Some GPU", "", "", ""}, {entry}}));
  replace_file(scratch() / "use.cu", R"(#define TILEWRIGHT_USE_saxpy_ITEMS__8
    #include "tuned.hpp"
    #include "saxpy.cu"
    constexpr auto tuned = tilewright_configs::find("saxpy<ITEMS>", "user", {12});
    static_assert(tuned.grid[0] == 120 && tuned.cluster[0] == 4 && tuned.cooperative && ITEMS == 4);
    int main() { return tilewright_configs::launch(tuned, 0, saxpy<ITEMS>, 1, 2, nullptr, nullptr); })");
  const Finished built = shell("tilewright export mine p.json --format header -o tuned.hpp && " +
                               nvcc + "-ptx use.cu");
  EXPECT_EQ(built.status, 0) << built.err;
}

class GpuLaunchKinds : public Gpu {
 protected:
  static KernelSpec launch_of(const char* blocks, const char* threads) {
    return {"k", scratch() / "k.cu", {1}, {}, {}, {threads}, {blocks}};
  }

  /// Each kernel is `k(int* out)`, and leaves `expected` there. Returns the failures of its tuning.
  static std::vector<std::string> tune_and_launch(const std::string& text, const KernelSpec& spec,
                                                  int expected) {
    replace_file(spec.file, text);
    Context context({.device = 0});
    const TuneResult result =
        tune(context, spec, {arg::in_out(std::array{0, 0}, std::array{expected, expected})});

    const auto device = open_device(describe_device(0));
    const Memory out = device->allocate(2 * sizeof(int), Place::device);
    Stream& stream = device->callers_stream(nullptr);
    stream.fill(out.get(), 0, 2 * sizeof(int));
    const TunedKernel kernel(context, spec);
    kernel.launch(nullptr, out.get());
    std::array<int, 2> actual{};
    stream.copy({actual.data(), out.get(), sizeof(actual)});
    stream.synchronize();
    EXPECT_THAT(actual, testing::Each(expected));
    return result.failures;
  }

  /// Builds the same launch with nvcc and the exported header.
  static void launch_by_header(int expected) {
    replace_file(scratch() / "use.cu", fmt::format(R"(#define TILEWRIGHT_USE_k_1
      #include "tuned.hpp"
      #include "k.cu"
      #include <cstdio>
      int main() {{
        int* out = nullptr;
        cudaMallocManaged(&out, 8);
        out[0] = out[1] = 0;
        const cudaError_t status = tilewright_configs::launch(tilewright_configs::find("k", "user", {{1}}), 0, k, out);
        std::puts(cudaGetErrorString(status == cudaSuccess ? cudaDeviceSynchronize() : status));
        return out[1] != {};
      }})",
                                                   expected));
    const Finished run = shell("tilewright export --format header -o tuned.hpp && " + nvcc +
                               "-arch=native use.cu -o use && ./use");
    EXPECT_EQ(run.status, 0) << run.out << run.err;
  }
};

TEST_F(GpuLaunchKinds, AGridOfOneBlockForEachMultiprocessorSynchronizes) {
  const int processors = describe_device(0).processors;
  KernelSpec spec = launch_of("WAVES * Multiprocessors", "256");
  spec.parameters = {{"WAVES", {1, 64}}};
  EXPECT_THAT(tune_and_launch(R"(#include <cooperative_groups.h>
    __global__ void k(int* out) {
      if (threadIdx.x == 0) atomicAdd(out, 1);
      cooperative_groups::this_grid().sync();
      if (blockIdx.x + threadIdx.x == 0) out[1] = out[0];
    })",
                              spec, processors),
              testing::ElementsAre(HasSubstr("does not fit on the GPU at once")));
  launch_by_header(processors);
}

TEST_F(GpuLaunchKinds, ClustersOfSixteenRunHoweverTheyAreDeclared) {
  if (describe_device(0).capability / 10 != 9) GTEST_SKIP() << "needs Hopper";
  KernelSpec spec = launch_of("32", "32");
  spec.cluster = {"16"};
  const std::string body =
      R"( k(int* out) { int n; asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(n)); out[0] = out[1] = n; })";
  tune_and_launch("__global__ void" + body, spec, 16);
  launch_by_header(16);
  tune_and_launch("__global__ void __cluster_dims__(16)" + body, launch_of("32", "32"), 16);
}

TEST_F(GpuLaunchKinds, AKernelFromNvccRunsWithItsConstantsAndMayLaunchAnother) {
  KernelSpec spec = launch_of("1", "1");
  spec.compiler_options = {"-rdc=true"};
  tune_and_launch(R"(#include <iosfwd>
    namespace { __constant__ int value = 7; }
    static __global__ void k(int* out) { out[threadIdx.x] = value; }
    int main() { k<<<1, 2>>>(nullptr); })",
                  launch_of("1", "2"), 7);
  tune_and_launch(
      R"(__global__ void child(int* out) { out[threadIdx.x] = 9; }
    __global__ void k(int* out) { child<<<1, 2>>>(out); })",
      spec, 9);
}

}  // namespace
}  // namespace tilewright::test
