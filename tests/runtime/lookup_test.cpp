#include "runtime/store/lookup.hpp"

#include "io/files.hpp"
#include "kernels/operations.hpp"
#include "support/support.hpp"

namespace tilewright::test {
namespace {

Config padded(std::int64_t tile) { return {"padded", {{"tile", tile}, {"threads", 512}}}; }

Config streamed(std::int64_t chunk) {
  return {"padded", {{"tile", 64}, {"threads", 256}, {"streams", 2}, {"chunk", chunk}}};
}

class Lookup : public testing::Test {
 protected:
  void add(const std::string& problem, const Config& config, const DeviceInfo& on = server_sm90()) {
    const Entry entry = {.problem = parse_problem(problem),
                         .config = config,
                         .source_hash = transpose_operation().source_hash(padded(64)),
                         .toolchain = on.toolchain()};
    stores.push_back({std::to_string(stores.size()), {StoredDevice::of(on), {entry}}});
  }
  Choice find(const std::string& text, const DeviceInfo& on = server_sm90()) const {
    const Problem problem = parse_problem(text);
    return look_up(stores, find_matrix_operation(problem.op), problem, on, gib);
  }

  std::vector<NamedStore> stores;
};

TEST_F(Lookup, SaysHowGoodItsMatchIs) {
  add("transpose/f32/1000x2000/device", padded(32));
  EXPECT_EQ(find("transpose/f32/1000x2000/device").match, Match::exact);
  EXPECT_EQ(find("transpose/f32/1000x2000/device@1MiB").match, Match::exact);
  EXPECT_EQ(find("transpose/f32/2000x1000/device").match, Match::nearest);
  EXPECT_EQ(find("transpose/f32/1000x2000/device", laptop_sm86()).match, Match::other_device);
  EXPECT_EQ(find("transpose/f32/1000x2000/device", laptop_sm86()).config, padded(32));
  EXPECT_EQ(find("transpose/u8/1000x2000/device").match, Match::fallback);
  EXPECT_EQ(find("transpose/f32/1000x2000/pinned").match, Match::fallback);
  EXPECT_EQ(find("transpose/f32/1000x2000/device", {}).config.variant, "cpu-blocked");
}

TEST_F(Lookup, TypesOfOneSizeAreOneTranspose) {
  add("transpose/bf16/100x100/device", padded(32));
  EXPECT_EQ(find("transpose/f16/100x100/device").match, Match::exact);
}

TEST_F(Lookup, AnEarlierStoreWinsATieAndTheOwnDeviceBeatsAnother) {
  add("transpose/f32/100x100/device", padded(32), laptop_sm86());
  add("transpose/f32/900x900/device", padded(64));
  add("transpose/f32/900x900/device", padded(128));
  EXPECT_EQ(find("transpose/f32/100x100/device").origin, "1");
}

TEST_F(Lookup, AFreshEntryBeatsAStaleOneOfEqualMatchButNotOfABetter) {
  add("transpose/f32/900x900/device", padded(32));
  stores[0].store.entries[0].toolchain = "an earlier one";
  add("transpose/f32/4000x4000/device", padded(64));
  EXPECT_EQ(find("transpose/f32/900x900/device").origin, "0");
  EXPECT_EQ(find("transpose/f32/901x900/device").origin, "1");
  add("transpose/f32/900x900/device", padded(128));
  EXPECT_EQ(find("transpose/f32/900x900/device").origin, "2");
}

TEST_F(Lookup, AspectRatioAndAlignmentCountAsWellAsSize) {
  add("transpose/f32/4000x4000/device", padded(32));
  add("transpose/f32/1000000x8/device", padded(64));
  add("transpose/f32/4501x4501/device", padded(128));
  EXPECT_EQ(find("transpose/f32/2000000x8/device").config, padded(64));
  EXPECT_EQ(find("transpose/f32/4001x4001/device").config, padded(128));
}

TEST_F(Lookup, ASkinnyMatrixTakesNothingFromASquareOne) {
  add("transpose/f32/4000x4000/device", padded(32));
  EXPECT_EQ(find("transpose/f32/5000000x3/device").config.variant, "unzip");
  EXPECT_EQ(find("transpose/f32/3x5000000/device").config.variant, "zip");
  EXPECT_EQ(find("transpose/f32/5000000x300/device").config, padded(32));
}

TEST_F(Lookup, AVariantForAlignedRowsIsGivenToNoOthers) {
  const Config wide = {"wide", {{"tile_rows", 64}, {"tile_cols", 128}, {"order", 2}}};
  add("transpose/f32/4000x4000/device", wide);
  EXPECT_EQ(find("transpose/f32/4004x5000/device").config, wide);
  EXPECT_EQ(find("transpose/f32/4001x4000/device").config.variant, "realigned");
  EXPECT_EQ(look_up(stores, transpose_operation(), parse_problem("transpose/f32/4000x4000/device"),
                    server_sm90(), gib, {"padded", "realigned"})
                .config.variant,
            "realigned");
}

TEST_F(Lookup, NeverGivesWhatTheDeviceOrTheLimitCannotTake) {
  add("transpose/f32/9000x9000/device", padded(128));  // 64.5 KiB of shared memory.
  EXPECT_EQ(find("transpose/f32/9000x9000/device", laptop_sm86()).config, padded(128));
  EXPECT_EQ(find("transpose/f32/9000x9000/device", laptop_sm75()).match, Match::fallback);

  add("transpose/f32/9000x9000/pinned@16MiB", streamed(1024));
  add("transpose/f32/9000x9000/pinned@1MiB", streamed(256));
  EXPECT_EQ(find("transpose/f32/9000x9000/pinned@16MiB").match, Match::exact);
  EXPECT_EQ(find("transpose/f32/9000x9000/pageable@16MiB").match, Match::nearest);
  // Two streams hold four tiles: 16 MiB at a chunk of 1024.
  EXPECT_EQ(find("transpose/f32/9000x9000/pinned@15MiB").match, Match::fallback);
  EXPECT_EQ(find("transpose/f32/9000x9000/pinned@1023KiB").match, Match::fallback);
}

TEST_F(Lookup, TheChunkOfAnotherProblemIsBroughtIntoProportion) {
  add("transpose/f32/100x100/pinned@4KiB", streamed(8));
  EXPECT_EQ(find("transpose/f32/100x100/pinned@4KiB").config, streamed(8));
  EXPECT_EQ(find("transpose/f32/9000x9000/pinned@16MiB").config, streamed(512));
}

TEST_F(Lookup, ATileOfAnotherShapeGivesWayToOneThatFillsTheGpu) {
  const auto wgmma = [](std::int64_t rows, std::int64_t cols, std::int64_t cluster = 2) {
    return Config{"wgmma", {{"tile_m", rows}, {"tile_n", cols}, {"cluster", cluster}}};
  };
  add("gemm/bf16/768x4096x2048/device", wgmma(128, 256));
  EXPECT_EQ(find("gemm/bf16/768x4096x2048/device").config, wgmma(128, 256));
  // For 132 multiprocessors, that is 96 of the widest tiles, and 132 of these.
  EXPECT_EQ(find("gemm/bf16/768x4096x1024/device").config, wgmma(128, 192));
  EXPECT_EQ(find("gemm/bf16/8192x8192x1024/device").config, wgmma(128, 256));
  add("gemm/bf16/128x16000x512/device", wgmma(128, 256, 1));
  EXPECT_EQ(find("gemm/bf16/128x16384x512/device").config, wgmma(128, 128, 1));
}

TEST_F(Lookup, PacedStoresServeOnlyPinnedMatricesThatAreNotSkinny) {
  add("transpose/f32/9000x9000/pinned@16MiB",
      {"paced", {{"tile", 64}, {"threads", 256}, {"blocks", 6}, {"streams", 2}, {"chunk", 1024}}});
  EXPECT_EQ(find("transpose/f32/7000x500/pinned@32MiB").config.variant, "paced");
  EXPECT_EQ(find("transpose/f32/9000000x3/pinned@16MiB").config.variant, "padded");
  EXPECT_EQ(find("transpose/f32/9000x9000/pageable@16MiB").config.variant, "padded");
}

TEST_F(Lookup, AProductGathersOnlyFromPinnedMemoryAndFromTheSizeThatItPaidAt) {
  const Problem pinned = parse_problem("gemm/f32/9999x9999x9999/pinned@64MiB");
  Config config = default_config(gemm_operation(), pinned, server_sm90());
  config.values["gather"] = 1;
  add(to_string(pinned), config);
  EXPECT_EQ(find("gemm/f32/12000x12000x12000/pinned@64MiB").config["gather"], 1);
  EXPECT_EQ(find("gemm/f32/8888x8888x8888/pinned@64MiB").config["gather"], 0);
  const Choice pageable = find("gemm/f32/12000x12000x12000/pageable@64MiB");
  EXPECT_EQ(pageable.match, Match::nearest);
  EXPECT_FALSE(pageable.config.values.contains("gather"));
}

TEST_F(Lookup, PassesOverEntriesThatItCannotRun) {
  add("transpose/f32/100x100/device", {"from-the-future", {}});
  add("transpose/f32/100x100/device", padded(0));
  add("transpose/f32/100/device", padded(32));
  EXPECT_EQ(find("transpose/f32/100x100/device").match, Match::fallback);
}

TEST_F(Lookup, AnotherSourceOrToolchainIsStale) {
  add("transpose/f32/100x100/device", padded(32));
  EXPECT_FALSE(find("transpose/f32/100x100/device").stale);
  DeviceInfo upgraded = server_sm90();
  upgraded.toolkit = "14.0";
  EXPECT_TRUE(find("transpose/f32/100x100/device", upgraded).stale);
  stores[0].store.entries[0].source_hash = "older";
  EXPECT_TRUE(find("transpose/f32/100x100/device").stale);
}

TEST_F(Lookup, StoresComeInTheOrderNamedOwnShipped) {
  replace_file(scratch() / "named.json", to_json_text({}));
  const std::vector<NamedStore> loaded = load_stores(scratch() / "named.json", laptop_sm75());
  EXPECT_THAT(loaded.at(0).origin, HasSubstr("named.json"));
  EXPECT_THAT(loaded.at(1).origin, HasSubstr("store/nvidia-geforce-gtx-1650"));
  EXPECT_THAT(loaded.at(2).origin, HasSubstr("built-in"));
}

TEST_F(Lookup, ShippedResultsServeSmallCardsWithinTheirLimits) {
  stores = load_stores("", laptop_sm75());
  for (const DeviceInfo& card : {laptop_sm75(), laptop_sm86()}) {
    for (const Entry& shipped : stores.at(1).store.entries) {
      const MatrixOperation& operation = find_matrix_operation(shipped.problem.op);
      const Choice choice = find(to_string(shipped.problem), card);
      const std::size_t peak = operation.peak_bytes(shipped.problem, choice.config);
      EXPECT_LE(peak, shipped.problem.memory_limit.value_or(card.total_bytes / 2));
      const Variant& variant = operation.variant(choice.config.variant);
      EXPECT_TRUE(variant.runs_on(card)) << variant.name;
      if (shipped.problem.streamed() || variant.is_vendor_library()) continue;
      const int bytes = element_bytes(shipped.problem.dtype);
      EXPECT_LE(
          variant.geometry(choice.config, operation.params(shipped.problem), bytes).shared_bytes,
          card.shared_bytes_per_block);
    }
    EXPECT_EQ(find("transpose/f32/3000x3000/device", card).match, Match::other_device);
  }
}

}  // namespace
}  // namespace tilewright::test
