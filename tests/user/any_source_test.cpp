// What nvcc compiles, Tilewright compiles. Each run of nvcc takes a second or more, so there are
// few.
#include <fmt/format.h>

#include <cstdlib>

#include "device/nvcc.hpp"
#include "kernels/map/detail/function.hpp"
#include "support/saxpy_problem.hpp"

namespace tilewright::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::Not;

const fs::path sources = TILEWRIGHT_SOURCE_DIR "/tests/cases/sources";

class MapSource : public testing::TestWithParam<const char*> {};

TEST_P(MapSource, CompilesAsItDoesWithNvcc) {
  const CheckedFunction function =
      check_function(read_function(sources / (GetParam() + std::string(".cu"))), 90);
  EXPECT_EQ(describe(function.signature.out), "f4");
}

INSTANTIATE_TEST_SUITE_P(Cases, MapSource,
                         testing::Values("constant_infinity", "cub_all", "int64_bare", "pi_bare",
                                         "pow_mixed", "register", "string_h", "thrust_complex",
                                         "uint_bare"),
                         [](const auto& test) { return std::string(test.param); });

TEST(MapSources, TheFieldsOfAStructAreKnownFromNvccToo) {
  const CheckedFunction function = check_function({R"(#include <map>
    using namespace std;
    struct Point { float x; int32_t y; };
    __device__ float map(Point p, long long) { return p.x * p.y; })"},
                                                  90);
  EXPECT_TRUE(compile(function.kernel(256), 90).by_nvcc);
  EXPECT_FALSE(
      mismatch(layout_of(parse_npy_type("[('x', '<f4'), ('y', '<i4')]"), ""), function.in));
  EXPECT_TRUE(mismatch(layout_of(parse_npy_type("[('x', '<f4'), ('y', '<f4')]"), ""), function.in));
}

class AnySource : public SaxpyProblem {
 protected:
  void TearDown() override { unsetenv("CUDACXX"); }

  /// From now on the cache is empty, and each run of nvcc is noted.
  static void watch_nvcc() {
    setenv("XDG_CACHE_HOME", (scratch() / "cache").c_str(), 1);
    replace_file(scratch() / "runs", "");
    replace_file(scratch() / "nvcc",
                 fmt::format("#!/bin/sh\necho \"$@\" >> '{}/runs'\nexec '{}' \"$@\"\n",
                             scratch().string(), find_nvcc().string()));
    fs::permissions(scratch() / "nvcc", fs::perms::owner_all);
    setenv("CUDACXX", (scratch() / "nvcc").c_str(), 1);
  }
  static std::ptrdiff_t nvcc_runs() {
    return std::ranges::count(read_file(scratch() / "runs"), '\n');
  }

  std::string error(const decltype(Config::values)& values = {}) const {
    return refusal<CompileError>([&] { compiled(values); });
  }
  void set_parameters(const char* list) {
    space = {{"TuningParameters", Json::parse(list)}};
    kernel["LocalSize"]["X"] = kernel["GlobalSize"]["X"] = "1";
  }
};

TEST_F(AnySource, TheCasesCompileAsT1KernelsToo) {
  std::string text;
  std::string calls;
  for (const fs::directory_entry& entry : fs::directory_iterator(sources)) {
    const std::string name = entry.path().stem();
    if (entry.path().extension() != ".cu") continue;
    if (name == "cub_all") continue;  // It alone takes as long as all the others.
    text += fmt::format("#define map map_{}\n{}#undef map\n", name, read_file(entry));
    calls += fmt::format(" + map_{}(*x, 1)", name);
  }
  write_source(fmt::format("{}__global__ void saxpy(float* x) {{ *x = 0{}; }}", text, calls));
  EXPECT_EQ(compiled().symbol, "_Z5saxpyPf");
}

TEST_F(AnySource, AKernelMayStayInItsProgramWithItsOptionsInAnyFolder) {
  const fs::path folder = scratch() / "a, $(b) 'c'";
  replace_file(folder / "inc/own.h", "constexpr int own = 1;");
  replace_file(folder / "src/app.cu",
               "\xef\xbb\xbf#include <iostream>\r\n"
               R"(
    #include <cublas_v2.h>
    #include "../inc/own.h"
    namespace { template <class T, int N> __global__ void scale(const T* x, T* y, int n) {
      static_assert(own == 1 && N == 256 && sizeof(PAIR) == 8 && sizeof(TEXT) == 6);
    #pragma unroll ITEMS
      for (int i = 0; i < n; ++i) y[i] = N * x[i];
    } }
    __global__ void other() {}
    int main() { scale<float, BLOCK><<<1, 1>>>(0, 0, 0); other<<<1, 1>>>(); std::cout << "done"; })");
  kernel.update(
      {{"KernelName", "scale<float, BLOCK>"},
       {"KernelFile", folder / "src/app.cu"},
       {"CompilerOptions",
        {"-DPAIR=std::pair<int,int>", "-DTEXT=\"$HOME\"", "-ccbin g++-1 -O3 -lcublas -o app"}}});
  const Cubin cubin = compiled();
  EXPECT_TRUE(cubin.by_nvcc);
  EXPECT_THAT(cubin.symbol, HasSubstr("scaleIfLi256E"));
  EXPECT_GT(cubin.registers, 0);
  EXPECT_EQ(to_string(read_signature(cubin.probe).at(2).type), "int32");
}

TEST_F(AnySource, OptionsForAWholeProgramAreAcceptedWithoutNvcc) {
  setenv("CUDACXX", "/absent", 1);
  kernel["CompilerOptions"] = {"-g",
                               "-m64",
                               "-ccbin",
                               "g++",
                               "-Wno-deprecated-gpu-targets",
                               "-lineinfo",
                               "-Xptxas -v",
                               "-c -x cu",
                               "-L/usr/lib -lm",
                               "--threads 4",
                               "-rdc=true",
                               "-gencode arch=compute_90a,code=sm_90a",
                               "-Werror\tall-warnings"};
  write_source("#ifndef __CUDA_ARCH_FEAT_SM90_ALL\n#error\n#endif\n__global__ void saxpy() {}");
  EXPECT_GT(compiled().registers, 0);
}

TEST_F(AnySource, AnOptionNeverReachesAShell) {
  kernel["CompilerOptions"] = {"-Xcicc=$(touch${IFS}" + (scratch() / "ran").string() + ")"};
  write_source("#include <iosfwd>\n__global__ void saxpy() {}");
  EXPECT_THAT(error(), HasSubstr("characters that nvcc cannot be given"));
  EXPECT_FALSE(exists(scratch() / "ran"));
}

TEST_F(AnySource, WithoutNvccTheErrorSaysWhatToInstall) {
  setenv("CUDACXX", "/absent", 1);
  write_source("#include <iostream>\n__global__ void saxpy() {}");
  EXPECT_THAT(error(), AllOf(HasSubstr("iostream"), HasSubstr("Install the CUDA Toolkit")));
}

TEST_F(AnySource, AConfigurationThatIsRuledOutNeverWaitsForNvcc) {
  watch_nvcc();
  write_source(R"(__global__ void saxpy(int* p) {
      static_assert(ITEMS != 2, "not two");
      __shared__ int s[ITEMS == 4 ? 20000 : 8 - ITEMS];
      s[*p] = 1; __syncthreads(); *p = s[p[1]];
    }
    #if BLOCK == 64
    #error too small
    #endif)");
  EXPECT_THAT(error({{"ITEMS", 2}}), HasSubstr("not two"));
  EXPECT_THAT(error({{"ITEMS", 4}}), HasSubstr("too much shared data"));
  EXPECT_THAT(error({{"ITEMS", 8}}), HasSubstr("saxpy.cu(3)"));
  EXPECT_THAT(error({{"BLOCK", 64}}), HasSubstr("too small"));
  EXPECT_FALSE(compiled().by_nvcc);
  EXPECT_EQ(nvcc_runs(), 0);
}

TEST_F(AnySource, TheDefaultChoosesOneCompilerForAllAndResultsAreCached) {
  watch_nvcc();
  write_source(R"(#if ITEMS == 1
    #include <iosfwd>
    #endif
    __global__ void saxpy(int* p) { __shared__ int s[ITEMS * 2000]; s[*p] = 1; __syncthreads(); *p = s[p[1]]; })");
  EXPECT_TRUE(compiled({{"ITEMS", 2}}).by_nvcc);
  const std::ptrdiff_t runs = nvcc_runs();
  EXPECT_TRUE(compiled({{"ITEMS", 2}}).by_nvcc);
  EXPECT_EQ(nvcc_runs(), runs);
  EXPECT_THAT(error({{"ITEMS", 8}}),
              AllOf(HasSubstr("too much shared data"), Not(HasSubstr("NVRTC"))));

  space["TuningParameters"][1]["Default"] = 2;
  EXPECT_FALSE(compiled().by_nvcc);
  EXPECT_TRUE(compiled({{"ITEMS", 1}}).by_nvcc);
}

TEST_F(AnySource, AParameterMayShareItsNameWithATemplatesOwn) {
  set_parameters(
      R"([{"Name": "T", "Type": "string", "Values": "['double', 'float']"}, {"Name": "N", "Values": [3, 4]}])");
  kernel["KernelName"] = "k<T, N>";
  write_source(R"(template <class T> __device__ T twice(T x) { return 2 * x; }
    static_assert(sizeof(T) == 8 && N == 3);
    template <typename T, const int N = (1 > 0)> __global__ void k(T* x) { *x = twice(N); })");
  EXPECT_THAT(compiled().symbol, HasSubstr("kIdLi3E"));
}

TEST_F(AnySource, TheToolkitsHeadersDoNotSeeTheParametersUnderEitherCompiler) {
  set_parameters(
      R"([{"Name": "ITEMS_PER_THREAD", "Values": [2, 4]}, {"Name": "T", "Values": [3]}, {"Name": "h", "Values": [5]}])");
  for (const std::string start : {"", "#include <iosfwd>\n"}) {
    write_source(start + R"(#include <cuda_fp16.h>
      #include <cub/thread/thread_load.cuh>
      static_assert(ITEMS_PER_THREAD * T * h == 30);
      __global__ void saxpy() {})");
    EXPECT_EQ(compiled().by_nvcc, !start.empty());
  }
}

TEST_F(AnySource, AnyOtherClashIsNamed) {
  write_source("__global__ void saxpy(int* p) {\n  const int ITEMS = 4;\n  *p = ITEMS * BLOCK;\n}");
  EXPECT_THAT(error(), AllOf(HasSubstr("saxpy.cu(2)"), HasSubstr(". ITEMS is a parameter")));
  write_source("\n#define BLOCK 32\n__global__ void saxpy(int* p) { *p = BLOCK; }");
  EXPECT_THAT(error(), AllOf(HasSubstr("saxpy.cu(2)"), HasSubstr("under #ifndef BLOCK")));
}

TEST_F(AnySource, OnlyAKernelThatWaitsForItsGridIsLaunchedCooperatively) {
  write_source(R"(#include <cooperative_groups.h>
    __global__ void other() { cooperative_groups::this_grid().sync(); }
    __global__ void saxpy(int* p) {
      const auto grid = cooperative_groups::this_grid();
      if (ITEMS == 1) grid.sync();
      p[grid.thread_rank()] = 1;
    })");
  EXPECT_TRUE(compiled().syncs_grid);
  EXPECT_TRUE(load().description().cooperative);
  EXPECT_FALSE(compiled({{"ITEMS", 2}}).syncs_grid);
}

}  // namespace
}  // namespace tilewright::test
