#include "device/occupancy.hpp"

#include "device/machine_code.hpp"
#include "io/quantities.hpp"
#include "support/support.hpp"

namespace tilewright::test {
namespace {

// The expected values follow from the H100's limits: 64 warps, 32 blocks, 65,536 registers and
// 228 KiB on each SM.
Occupancy on_hopper(std::int64_t threads, int registers, std::size_t shared_bytes) {
  const Multiprocessor sm = {90, 2048, 65536, 228 * 1024, 1024};
  return occupancy_of(sm, {{1, 1, 1}, {threads, 1, 1}}, registers, shared_bytes).value();
}

TEST(Occupancy, NamesWhatLimitsIt) {
  const auto is = [](double fraction, const char* limit) {
    return testing::FieldsAre(fraction, limit);
  };
  EXPECT_THAT(on_hopper(256, 32, 0), is(1, ""));
  EXPECT_THAT(on_hopper(256, 128, 0), is(0.25, "registers"));
  EXPECT_THAT(on_hopper(256, 32, 47 * kib), is(0.5, "shared memory"));
  EXPECT_THAT(on_hopper(32, 32, 0), is(0.5, "block size"));
  EXPECT_THAT(on_hopper(768, 32, 0), is(0.75, "block size"));
}

TEST(MachineCode, GivesTheStaticSharedMemoryOnEveryArchitecture) {
  const std::string text = R"(__global__ void k(float* p) {
    __shared__ float tile[300];
    tile[threadIdx.x] = p[1];
    __syncthreads();
    p[0] = tile[3];
  })";
  for (const int capability : {75, 86, 90})
    EXPECT_EQ(static_shared_bytes(compile({"k", "k.cu", {{"k.cu", text}}, {}}, capability)), 1200);
}

}  // namespace
}  // namespace tilewright::test
