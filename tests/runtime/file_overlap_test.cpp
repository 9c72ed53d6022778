#include <cuda_runtime_api.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <numeric>

#include "io/file_maps.hpp"
#include "io/files.hpp"
#include "support/support.hpp"
#include "tilewright/tilewright.hpp"

namespace tilewright::test {
namespace {

constexpr std::int64_t side = 64;
constexpr std::int64_t square = side * side;

/// A file of two squares of floats that count up from 0, which each test maps more than once.
class FileOverlap : public EachDevice {
 protected:
  FileOverlap() {
    std::iota(counting_.begin(), counting_.end(), 0.0F);
    replace_file(path_,
                 {reinterpret_cast<const char*>(counting_.data()), 2 * square * sizeof(float)});
  }

  /// From the element `first`, which must begin a page, to the file's end.
  float* map_file(int sharing = MAP_SHARED, std::int64_t first = 0) {
    const Descriptor file(open(path_.c_str(), O_RDWR));
    const std::size_t bytes = (2 * square - first) * sizeof(float);
    void* const data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, sharing, file.get(),
                            first * off_t{sizeof(float)});
    maps_.emplace_back(data, [bytes](void* mapped) { munmap(mapped, bytes); });
    return static_cast<float*>(data);
  }

  void expect_refused_unharmed(const std::function<void()>& call) {
    EXPECT_THAT(refusal(call), HasSubstr("both map " + path_.string()));
    EXPECT_TRUE(std::equal(counting_.begin(), counting_.end(), map_file()));
  }

 private:
  std::filesystem::path path_ = std::filesystem::canonical(scratch()) / "two squares";
  std::vector<float> counting_ = std::vector<float>(2 * square);
  std::vector<std::shared_ptr<void>> maps_;
};
TILEWRIGHT_ON_EACH_DEVICE(FileOverlap);

MatrixView<float> square_at(float* data, std::int64_t stride = side) {
  return {data, side, side, stride};
}

TEST_P(FileOverlap, TheSameBytesThroughTwoMapsAreRefused) {
  Context context({.device = GetParam()});
  std::vector<float> apart(square);
  // A private map shows later writes to the file too, in the pages that it has not copied.
  for (const int sharing : {MAP_SHARED, MAP_PRIVATE}) {
    float* const in = map_file(sharing) + square;
    float* const out = map_file(MAP_SHARED, square);
    expect_refused_unharmed([&] { transpose(context, square_at(in), square_at(out)); });
    expect_refused_unharmed(
        [&] { transpose(context, square_at(in - square + 1), square_at(out)); });
    expect_refused_unharmed(
        [&] { gemm(context, square_at(apart.data()), square_at(in), square_at(out)); });
    expect_refused_unharmed([&] {
      permute(context, TensorView<float>{in, {16, 16, 16}}, TensorView<float>{out, {16, 16, 16}},
              {2, 1, 0});
    });
  }
}

TEST_P(FileOverlap, BlocksThatInterleaveInTheFileAreAllowed) {
  Context context({.device = GetParam()});
  float* const left = map_file();
  transpose(context, square_at(left, 2 * side), square_at(map_file() + side, 2 * side));
  for (std::int64_t i = 0; i < square; ++i)
    ASSERT_EQ(left[i / side * 2 * side + side + i % side], i % side * 2 * side + i / side) << i;
}

TEST_P(FileOverlap, ATransposedOperandCountsWhereItIsStored) {
  Context context({.device = GetParam()});
  const MatrixView<const float> column = {map_file(), side, 1, 2 * side};
  const std::vector<float> ones(side, 1);
  const auto sum_into = [&](float* out) {
    gemm(context, column, {ones.data(), side, 1}, {out, 1, 1}, {.transpose_a = true});
    return *out;
  };
  expect_refused_unharmed([&] { sum_into(map_file() + 2 * side); });
  EXPECT_EQ(sum_into(map_file() + 1), side * side * (side - 1));
}

TEST_P(FileOverlap, APrivateOutputDoesNotReachItsInput) {
  Context context({.device = GetParam()});
  float* const out = map_file(MAP_PRIVATE);
  transpose(context, square_at(map_file()), square_at(out));
  for (std::int64_t i = 0; i < square; ++i) ASSERT_EQ(out[i], i % side * side + i / side) << i;
}

using GpuFileOverlap = Gpu;

// The file is in memory, since Linux may refuse to pin the pages of one on a disk.
TEST_F(GpuFileOverlap, TwoMapsThatAreBothPinnedAreRefused) {
  constexpr std::size_t bytes = square * sizeof(float);
  Context context({.device = 0});
  const Descriptor file(memfd_create("square", 0));
  ASSERT_EQ(ftruncate(file.get(), bytes), 0);
  std::vector<std::shared_ptr<float>> maps;
  for (int i = 0; i < 2; ++i) {
    void* const data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
    maps.emplace_back(static_cast<float*>(data), [](float* mapped) {
      cudaHostUnregister(mapped);
      munmap(mapped, bytes);
    });
    if (cudaHostRegister(data, bytes, cudaHostRegisterDefault) != cudaSuccess)
      GTEST_SKIP() << "needs a driver that pins a file's pages";
  }
  EXPECT_THAT(
      refusal([&] { transpose(context, square_at(maps[0].get()), square_at(maps[1].get())); }),
      HasSubstr("both map"));
}

TEST(FileMaps, OnlyAFilesMapIsFound) {
  const auto at = [](std::uintptr_t address) {
    return file_map_at(std::bit_cast<const void*>(address),
                       "1000-2000 rw-p 00000000 00:00 0 \n"
                       "2000-3000 rw-s 00000000 00:05 9          /dev/nvidiactl\n"
                       "a000-c000 r--s 00003000 fd:01 18         /data/a b (deleted)\n");
  };
  for (const std::uintptr_t address : {0x1000, 0x2000, 0x9fff, 0xc000}) EXPECT_FALSE(at(address));
  EXPECT_THAT(at(0xbfff), testing::Optional(
                              testing::FieldsAre("/data/a b (deleted)", "fd:01 18", true, 0x7000)));
}

}  // namespace
}  // namespace tilewright::test
