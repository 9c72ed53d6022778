#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "io/files.hpp"
#include "kernels/permute_cases.hpp"
#include "mpi/launcher.hpp"
#include "support/npy_files.hpp"

namespace tilewright::test {
namespace {

using nlohmann::json;

std::string tuple_of(const Shape& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

/// Saves in.npy, and keeps what out.npy must be.
class SavedTensor {
 public:
  SavedTensor(const Shape& shape, const std::vector<int>& axes, int bytes, bool fortran = false)
      : host_({shape, axes, fortran ? fortran_strides(shape) : Shape()}, bytes) {
    save_npy("in.npy", npy_dictionary(fmt::format("'|V{}'", bytes), tuple_of(shape), fortran),
             {host_.in.bytes.data(), host_.in.bytes.size()});
  }

  void expect_in(const std::string& name) const {
    const SavedNpy saved = load_npy(name);
    EXPECT_THAT(saved.dictionary, HasSubstr(tuple_of(host_.out.shape)));
    EXPECT_THAT(saved.dictionary, HasSubstr("'fortran_order': False"));
    EXPECT_TRUE(std::ranges::equal(saved.data, host_.expected));
  }

 private:
  static Shape fortran_strides(const Shape& shape) {
    Shape strides(shape.size());
    std::exclusive_scan(shape.begin(), shape.end(), strides.begin(), Index{1}, std::multiplies());
    return strides;
  }

  HostPermutation host_;
};

class PermuteFiles : public EachDeviceCommand {};
TILEWRIGHT_ON_EACH_DEVICE(PermuteFiles);

TEST_P(PermuteFiles, EveryOrderOfThreeAxesIsExactInBothStorageOrders) {
  std::vector<int> axes = {0, 1, 2};
  do {
    for (const bool fortran : {false, true}) {
      const SavedTensor tensor({37, 41, 29}, axes, 4, fortran);
      const json run =
          json_of(tilewright(fmt::format("transpose in.npy out.npy --axes {} --host-memory-limit "
                                         "64KiB --memory-limit 16KiB --json",
                                         fmt::join(axes, ","))));
      tensor.expect_in("out.npy");
      EXPECT_LE(run["host_bytes"], 65536);
      EXPECT_LE(run["peak_bytes"], 16384);
    }
  } while (std::ranges::next_permutation(axes).found);
}

TEST_P(PermuteFiles, ElementsMayHaveAnySize) {
  for (const int bytes : {1, 2, 3, 8, 12, 16, 40}) {
    const SavedTensor tensor({11, 6, 1, 13, 10}, {3, 0, 4, 2, 1}, bytes);
    json_of(
        tilewright("transpose in.npy out.npy --axes 3,0,4,2,1 --host-memory-limit 64KiB --json"));
    tensor.expect_in("out.npy");
  }
}

TEST(PermuteFile, TheAxesAreReversedByDefaultAndMayBeNegativeOrATuple) {
  const SavedTensor tensor({4, 5, 6}, {2, 1, 0}, 2);
  for (const std::string axes : {"", "--axes -1,-2,0", "--axes=-1,1,-3", "--axes '(2, 1, 0)'"}) {
    json_of("rm -f out.npy; tilewright transpose --device cpu --json " + axes + " in.npy out.npy");
    tensor.expect_in("out.npy");
  }
  json_of("tilewright transpose in.npy --in-place --axes 2,1,0 --device cpu --json");
  tensor.expect_in("in.npy");
}

TEST(PermuteFile, ScalarsVectorsAndEmptyArraysGetNumPysShapes) {
  for (const auto& [shape, data, axes, result] :
       {std::tuple{"()", "abcd", "", "()"},
        {"(2,)", "abcdefgh", "--axes -1", "(2,)"},
        {"(3, 0, 2)", "", "--axes 2,0,1", "(2, 3, 0)"},
        {"(1, 2, 1)", "abcdefgh", "--axes 1,2,0", "(2, 1, 1)"}}) {
    save_npy("in.npy", npy_dictionary("'<f4'", shape), data);
    json_of(fmt::format("tilewright transpose in.npy out.npy --device cpu --json {}", axes));
    EXPECT_THAT(load_npy("out.npy").dictionary, HasSubstr(fmt::format("'shape': {}", result)));
    EXPECT_EQ(load_npy("out.npy").data, data);
  }
}

TEST(PermuteFile, BadAxesAreRefusedAndNothingIsWritten) {
  save_npy("nine.npy", npy_dictionary("'|u1'", tuple_of(Shape(9, 2))), std::string(512, 0));
  const SavedTensor tensor({2, 3, 4}, {0, 1, 2}, 4);
  for (const auto& [arguments, cause] :
       {std::pair{"in.npy out.npy --axes 0,1,1", "axis 1 is repeated"},
        {"in.npy out.npy --axes 0,1,3", "axis 3 is out of range"},
        {"in.npy --in-place --axes 1,0", "each of its 3 axes"},
        {"in.npy out.npy --axes x,y,z", "not a list of axes"},
        {"in.npy out.npy --axes ''", "axes"},
        {"nine.npy out.npy", "the limit is 8"}})
    expect_refused(fmt::format("tilewright transpose {}", arguments), cause);
  EXPECT_FALSE(std::filesystem::exists(scratch() / "out.npy"));
  tensor.expect_in("in.npy");
}

TEST(PermuteFile, ADryRunExplainsItsTiles) {
  const SavedTensor tensor({50, 60, 70}, {1, 0, 2}, 4);
  const json plan = json_of(
      "tilewright transpose in.npy out.npy --axes 1,0,2 --device cpu --memory-limit 64KiB "
      "--host-memory-limit 256KiB --dry-run --json");
  EXPECT_THAT(plan["passes"][0].get<std::string>(), HasSubstr("permute: "));
  EXPECT_EQ(plan["disk_bytes"], 2 * 50 * 60 * 70 * 4);
  EXPECT_FALSE(std::filesystem::exists(scratch() / "out.npy"));
}

class MpiPermute : public EachRankCount {};
INSTANTIATE_TEST_SUITE_P(Ranks, MpiPermute, testing::Values(2, 3));

TEST_P(MpiPermute, EveryRankHasTilesAndTheFileIsExact) {
  const SavedTensor tensor({23, 30, 19, 21}, {2, 0, 3, 1}, 4);
  for (const std::string limit : {"64KiB", "256MiB"}) {
    const json run = json_of(
        "rm -f out.npy; " +
        Launch{GetParam()}(
            "transpose in.npy out.npy --axes 2,0,3,1 --device cpu --json --host-memory-limit " +
            limit));
    tensor.expect_in("out.npy");
    for (int rank = 0; rank < GetParam(); ++rank) EXPECT_GT(run["ranks"].at(rank)["blocks"], 0);
  }
}

TEST_F(Mpi, RanksThatAreGivenOtherAxesStop) {
  const SavedTensor tensor({8, 8, 8}, {2, 1, 0}, 4);
  const Launch launch = {
      .before = {{0, "set -- \"$@\" --axes 2,1,0"}, {1, "set -- \"$@\" --axes 1,0,2"}}};
  expect_to_fail(launch("transpose in.npy out.npy --device cpu"), 2, "not that of rank 0");
  EXPECT_FALSE(std::filesystem::exists(scratch() / "out.npy"));
}

class TunePermute : public EachDeviceCommand {};
TILEWRIGHT_ON_EACH_DEVICE(TunePermute);

TEST_P(TunePermute, StoresAWinnerForThoseAxesAlone) {
  const std::string problem = "permute --shape 12x15x16x20 --axes ";
  json_of(tilewright("tune " + problem + "2,0,3,1 --max-evals 3 --json"));
  EXPECT_EQ(json_of(tilewright("best " + problem + "2,0,-1,1 --json"))["match"], "exact");
  EXPECT_EQ(json_of(tilewright("best " + problem + "3,2,1,0 --json"))["match"], "default");
  EXPECT_THAT(shell(tilewright("export --format csv")).out, HasSubstr("\"12x15x16x20:2,0,3,1\""));
}

TEST_P(TunePermute, ChecksHostDataUnderALimit) {
  const std::string problem = "permute --shape 40x50x60 --memory-limit 64KiB --json";
  EXPECT_EQ(json_of(tilewright("tune " + problem + " --max-evals 2"))["failed"], 0);
  EXPECT_EQ(json_of(tilewright("best " + problem))["match"], "exact");
}

TEST_P(TunePermute, WhatMergesIntoTwoAxesIsTunedAsATranspose) {
  json_of(tilewright("tune permute --shape 8x9x70 --axes 2,0,1 --max-evals 2 --json"));
  EXPECT_EQ(json_of(tilewright("best transpose --shape 72x70 --json"))["match"], "exact");
}

TEST(TunePermuteFlags, BadAxesAreRefused) {
  expect_refused("tilewright tune permute --shape 4x5x6 --axes 0,0,1", "axis 0 is repeated");
  expect_refused("tilewright tune permute --shape 4x5x6 --axes 1,0", "each of its 3 axes");
  expect_refused("tilewright tune permute --shape 4x0x6", "sides of 1 or more");
  expect_refused("tilewright tune gemm --axes 1,0", "for permute alone");
}

}  // namespace
}  // namespace tilewright::test
