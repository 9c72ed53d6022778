// Checking a fingerprint can take a compilation, so a lookup checks only the entries that it needs.
#include <cmath>

#include "runtime/store/lookup.hpp"
#include "support/support.hpp"
#include "tuner/measure/workload.hpp"

namespace tilewright::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// It notes the size of each problem whose fingerprint is checked, which takes a dry run.
class WatchedOperation final : public Operation {
 public:
  mutable std::vector<std::int64_t> checked;

  DryRun dry_run(const Problem& problem, const Config& /*config*/) const override {
    checked.push_back(problem.shape[0]);
    return {.launches = "today's"};
  }
  std::vector<Space> spaces(const Problem& /*problem*/,
                            const DeviceInfo& /*device*/) const override {
    return {
        {"only", {{"tile", {32, 64}}}, [](const Config& config) { return config["tile"] != 48; }}};
  }
  double distance(const Problem& wanted, const Problem& stored) const override {
    return wanted.dtype == stored.dtype ? std::abs(wanted.shape[0] - stored.shape[0]) : INFINITY;
  }

  std::string name() const override { return "watched"; }
  Problem complete(Problem problem, const DeviceInfo& /*device*/) const override { return problem; }
  std::size_t peak_bytes(const Problem& /*problem*/, const Config& /*config*/) const override {
    return 0;
  }
  std::optional<KernelSource> kernel(const Problem& /*problem*/,
                                     const Config& /*config*/) const override {
    return std::nullopt;
  }
  std::string source_hash(const Config& /*config*/) const override { return ""; }
  Work work(const Problem& /*problem*/) const override { return {}; }
  std::string ceiling_name(const Problem& /*problem*/,
                           const DeviceInfo& /*device*/) const override {
    return "";
  }
  std::unique_ptr<Workload> workload(const Problem& /*problem*/,
                                     Device& /*device*/) const override {
    return nullptr;
  }
};

class LazyStaleness : public testing::Test {
 protected:
  /// The entry is fresh unless `launches` says otherwise.
  Entry& add(std::int64_t size, const std::string& launches = "today's") {
    return store_.entries.emplace_back(
        Entry{.problem = {"watched", "f32", {size}},
              .config = {"only", {{"tile", 64}}},
              .toolchain = device_.toolchain(),
              .fingerprint = Fingerprint::of({.launches = launches}, device_.capability)});
  }
  Choice find(std::int64_t size) {
    operation.checked.clear();
    return look_up({{"a store", store_}}, operation, {"watched", "f32", {size}}, device_, gib);
  }

  WatchedOperation operation;

 private:
  DeviceInfo device_ = server_sm90();
  Store store_ = {StoredDevice::of(device_), {}};
};

TEST_F(LazyStaleness, OfManyFreshEntriesOnlyTheWinnerIsChecked) {
  for (std::int64_t size = 100; size <= 5000; size += 100) add(size);
  EXPECT_FALSE(find(700).stale);
  EXPECT_THAT(operation.checked, ElementsAre(700));
  EXPECT_FALSE(find(1210).stale);
  EXPECT_THAT(operation.checked, ElementsAre(1200));
}

TEST_F(LazyStaleness, TheNearestAreCheckedInTurnUntilOneIsFresh) {
  add(400);
  add(300);
  add(200, "earlier ones");
  add(100, "earlier ones");
  EXPECT_FALSE(find(90).stale);
  EXPECT_THAT(operation.checked, ElementsAre(100, 200, 300));
}

TEST_F(LazyStaleness, NoWorseKindOfMatchIsCheckedBehindAStaleWinner) {
  add(100, "earlier ones");
  add(200);
  EXPECT_TRUE(find(100).stale);
  EXPECT_THAT(operation.checked, ElementsAre(100));
}

TEST_F(LazyStaleness, WhatCannotWinOrIsKnownToBeStaleIsNeverChecked) {
  add(100).problem.op = "another";
  add(100).problem.dtype = "f64";
  add(100).config = {"only", {{"tile", 48}}};
  EXPECT_EQ(find(100).match, Match::fallback);
  EXPECT_THAT(operation.checked, IsEmpty());

  add(100).toolchain = "an earlier one";
  EXPECT_TRUE(find(100).stale);
  EXPECT_THAT(operation.checked, IsEmpty());
}

}  // namespace
}  // namespace tilewright::test
