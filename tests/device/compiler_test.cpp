#include "device/compiler.hpp"

#include <cstdlib>

#include "device/device.hpp"
#include "device/gpu_kernel.hpp"
#include "device/user_source.hpp"
#include "io/files.hpp"
#include "io/folders.hpp"
#include "support/support.hpp"

namespace tilewright::test {
namespace {

namespace fs = std::filesystem;

class Compiler : public testing::Test {
 protected:
  void SetUp() override { setenv("XDG_CACHE_HOME", (scratch() / "a cache").c_str(), 1); }

  static std::vector<fs::path> cached() {
    return {fs::directory_iterator(cache_folder() / "kernels"), fs::directory_iterator()};
  }

  KernelSource source = {"put",
                         "put.cuh",
                         {{"put.cuh",
                           "#include \"value.cuh\"\nextern \"C\" __global__ void put(int* p) { *p "
                           "= value + MORE; }\n"},
                          {"value.cuh", "constexpr int value = 1;\n"}},
                         {{"MORE", "2"}}};
};

TEST_F(Compiler, GivesACubinAndItsRegistersWithoutAGpu) {
  const Cubin cubin = compile(source, 75);
  EXPECT_TRUE(cubin.code.starts_with("\177ELF"));
  EXPECT_GT(cubin.registers, 0);
  EXPECT_EQ(cubin.spill_bytes, 0);
}

TEST_F(Compiler, AGpuThatItDoesNotKnowGetsTheNearestCodeThatRunsThere) {
  const std::vector<int> known_to_12_8 = {75, 80, 86, 87, 89, 90, 100, 101, 120};
  EXPECT_EQ(target_for(89, known_to_12_8), "sm_89");
  EXPECT_EQ(target_for(103, known_to_12_8), "sm_100");
  EXPECT_EQ(target_for(121, known_to_12_8), "sm_120");
  EXPECT_EQ(target_for(110, known_to_12_8), "compute_101");
  EXPECT_TRUE(compile(source, 98).code.starts_with("\177ELF"));
  EXPECT_THAT(compile(source, 990).code, HasSubstr(".entry put"));
}

TEST_F(Compiler, TheCacheIsForItsOwnerAlone) {
  compile(source, 75);
  const auto others = fs::perms::group_all | fs::perms::others_all;
  EXPECT_EQ(fs::status(cache_folder()).permissions() & others, fs::perms::none);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(cache_folder()))
    EXPECT_EQ(entry.status().permissions() & others, fs::perms::none) << entry;
}

TEST_F(Compiler, TheCacheKeyCoversHeadersMacrosAndArchitecture) {
  compile(source, 75);
  const auto written = fs::last_write_time(cached().at(0));
  compile(source, 75);
  EXPECT_EQ(fs::last_write_time(cached().at(0)), written);

  compile(source, 86);
  source.macros["MORE"] = "3";
  compile(source, 86);
  source.files["value.cuh"] = "constexpr int value = 5;\n";
  compile(source, 86);
  EXPECT_EQ(cached().size(), 4U);
}

TEST_F(Compiler, AUsersHeaderIsFollowedHoweverTheOptionsNameIt) {
  const auto code = [](const char* far, const char* first) {
    replace_file(scratch() / "inc/far.h", far);
    replace_file(scratch() / "first.h", first);
    KernelSource own = user_source(
        "#include <far.h>\nextern \"C\" __global__ void k(int* x) { *x = FAR + FIRST; }",
        scratch() / "k.cu", {"--include-path=inc", "--pre-include=first.h"});
    own.name = "k";
    return compile(own, 75).code;
  };
  const auto usual = code("#define FAR 1\n", "#define FIRST 1\n");
  EXPECT_NE(code("#define FAR 2\n", "#define FIRST 1\n"), usual);
  EXPECT_NE(code("#define FAR 1\n", "#define FIRST 2\n"), usual);
}

TEST_F(Compiler, ADamagedCacheFileIsCompiledAgain) {
  const Cubin first = compile(source, 75);
  fs::resize_file(cached().at(0), 100);
  // Not bit for bit: the line table now has the date of the source's copy in the cache.
  EXPECT_GE(compile(source, 75).code.size(), first.code.size());
  EXPECT_GT(fs::file_size(cached().at(0)), first.code.size());
}

TEST_F(Compiler, AnUnreadableCacheFileIsCompiledAgain) {
  compile(source, 75);
  const fs::path file = cached().at(0);
  fs::remove(file);
  fs::create_directory(file);  // Even root cannot read that as a file.
  EXPECT_FALSE(compile(source, 75).code.empty());
}

TEST_F(Compiler, WorksWhereTheCacheCannotBeWritten) {
  replace_file(scratch() / "file", "");
  setenv("XDG_CACHE_HOME", (scratch() / "file").c_str(), 1);
  EXPECT_FALSE(compile(source, 75).code.empty());
}

TEST_F(Compiler, WorksInAHomeWithAnyName) {
  for (const char* home : {"josé", "a \"quote\""}) {
    setenv("XDG_CACHE_HOME", (scratch() / home).c_str(), 1);
    EXPECT_FALSE(compile(source, 75).code.empty());
  }
}

TEST_F(Compiler, AnErrorPointsAtItsOwnFileAndLine) {
  source.files["value.cuh"] = "\n\nconstexpr int value = oops;\n";
  const std::string message = refusal<CompileError>([&] { compile(source, 75); });
  EXPECT_THAT(message, HasSubstr("value.cuh(3)"));
  EXPECT_THAT(message, HasSubstr("oops"));
}

TEST_F(Compiler, AKernelThatPtxasRejectsIsReportedWithTheCause) {
  for (const auto& [text, cause] :
       {std::pair{"__global__ void put(int* p) { __shared__ int s[20000]; s[threadIdx.x] = *p; "
                  "__syncthreads(); *p = s[*p]; }",
                  "too much shared data"},
        {"__constant__ int c[20000]; __global__ void put(int* p) { *p = c[*p]; }",
         "too much global constant data"},
        {"__global__ void put() { asm(\"bogus;\"); }", "'bogus'"}}) {
    source.files["put.cuh"] = text;
    EXPECT_THAT(refusal<CompileError>([&] { compile(source, 75); }), HasSubstr(cause));
  }
}

TEST_F(Compiler, TheLineTableNamesAFolderThatHoldsTheSource) {
  const fs::path folder = cache_folder() / "sources" / source_hash(source.files);
  EXPECT_THAT(compile(source, 75).code, HasSubstr(folder.filename().string()));
  EXPECT_EQ(read_file(folder / "put.cuh"), source.files["put.cuh"]);
}

class GpuCompiler : public Gpu {};

TEST_F(GpuCompiler, PtxRunsWithItsVariablesAsMachineCodeDoes) {
  const KernelSource source = {"put",
                               "put.cu",
                               {{"put.cu", R"(namespace own { __constant__ int value; }
                                              __global__ void put(int* p) { *p = own::value; })"}},
                               {},
                               {"--gpu-architecture=compute_75"}};
  const auto device = open_device(describe_device(0));
  const GpuKernel kernel(source, device->info());
  const Memory out = device->allocate(sizeof(int), Place::device);
  Stream& stream = device->callers_stream(nullptr);
  int value = 7;
  ASSERT_EQ(kernel.variable("value").size(), sizeof(int));
  stream.copy({kernel.variable("value").data(), &value, sizeof(int)});
  kernel.launch(stream, {1, 1}, out.get());
  int result = 0;
  stream.copy({&result, out.get(), sizeof(int)});
  stream.synchronize();
  EXPECT_EQ(result, 7);
}

}  // namespace
}  // namespace tilewright::test
