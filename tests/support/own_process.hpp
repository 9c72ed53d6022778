// For tests of what is settled when a process starts: its variables, limits and libraries.
#pragma once

#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdlib>

#include "io/files.hpp"
#include "io/hash.hpp"
#include "support/mock_cuda.hpp"
#include "support/support.hpp"

namespace tilewright::test {

/// Runs the current test again in a process of its own, with `prefix` before its command. It is
/// true only in that process, so the test returns if it is false.
inline bool in_own_process(const std::string& prefix) {
  if (std::getenv("TILEWRIGHT_TEST_IN_OWN_PROCESS") != nullptr) return true;
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  const Finished run =
      shell(fmt::format("unset GTEST_TOTAL_SHARDS GTEST_SHARD_INDEX; export "
                        "TILEWRIGHT_TEST_IN_OWN_PROCESS=1; {} '{}' "
                        "--gtest_filter={}.{}",
                        prefix, std::filesystem::read_symlink("/proc/self/exe").string(),
                        test.test_suite_name(), test.name()));
  EXPECT_EQ(run.status, 0) << run.out << run.err;
  EXPECT_THAT(run.out, HasSubstr("[  PASSED  ] 1 test"));
  return false;
}

/// A prefix that puts the mock in CUDA's place. It is built once for all tests.
inline std::string with_mock_cuda() {
  const std::string root = TILEWRIGHT_SOURCE_DIR;
  Hash sources;
  for (const char* file :
       {"/tests/support/mock_cuda.cu", "/tests/support/mock_cuda.hpp",
        "/tests/support/mock_gpus.cuh", "/tests/support/mock_kernels.cu",
        "/runtime/core/matrix.cuh", "/kernels/gemm/detail/hopper/arguments.cuh",
        "/kernels/gemm/detail/hopper/repack_arguments.cuh", "/kernels/gemm/detail/params.cuh",
        "/kernels/map/detail/params.cuh", "/kernels/solve/detail/params.cuh",
        "/kernels/transpose/detail/params.cuh", "/kernels/transpose/detail/rectangle/pieces.cuh"})
    sources.add(read_file(root + file));
  const std::string library =
      fmt::format("\"$XDG_CACHE_HOME\"/mock-cuda-{}.so", sources.add(TILEWRIGHT_NVCC).hex());
  return fmt::format(
      "test -f {0} || {{ mkdir -p \"$XDG_CACHE_HOME\" && {1} -ccbin {2} -std=c++20 -x c++ -shared "
      "-cudart none -Xcompiler -fPIC -Xlinker -soname=libcuda.so.1 -I'{3}' "
      "'{3}/tests/support/mock_cuda.cu' '{3}/tests/support/mock_kernels.cu' "
      "-o {0}.$$ && mv {0}.$$ {0}; }} && "
      "ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD={0}",
      library, TILEWRIGHT_NVCC, TILEWRIGHT_HOST_COMPILER, root);
}

/// Only in a process that has the mock.
inline MockCudaState& mock_cuda() {
  return *reinterpret_cast<MockCudaState* (*)()>(dlsym(RTLD_DEFAULT, "mock_cuda_state"))();
}

}  // namespace tilewright::test
