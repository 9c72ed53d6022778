#include "tuner/measure/energy.hpp"

#include <atomic>
#include <thread>

#include "io/json.hpp"
#include "runtime/store/store.hpp"
#include "support/support.hpp"
#include "tilewright/transpose.hpp"

namespace tilewright::test {
namespace {

TEST(Energy, IsWhatTheCounterGainsDividedAmongTheRuns) {
  // Each run takes 3 J, and the counter shows them only after every hundredth.
  std::atomic<int> runs = 0;
  const Job job = [&](Stream&) {
    std::this_thread::sleep_for(std::chrono::microseconds(500));
    ++runs;
  };
  const auto counter = [&] { return 1000 + 3.0 * (runs - runs % 100); };
  const std::unique_ptr<Device> cpu = open_device(describe_device(cpu_device));
  EXPECT_NEAR(measure_energy(counter, job, cpu->callers_stream(nullptr), 10).joules, 3, 1);
}

TEST(Energy, IsRefusedWhereThereIsNoCounter) {
  expect_refused("tilewright tune transpose --shape 64 --device cpu --objective energy",
                 "no energy counter");
  expect_refused("tilewright tune transpose --shape 64 --objective power", "use time or energy");
}

TEST(Energy, WinnersAreUsedOnlyByThoseWhoAskForThem) {
  const std::string problem = " transpose --shape 64 --device cpu ";
  json_of("tilewright tune" + problem + "--json");
  const DeviceInfo cpu = describe_device(cpu_device);
  Config fastest;
  const Config frugal = {"cpu-naive", {{"tile", 256}}};
  update_store(default_folder(cpu), cpu, [&](std::vector<Entry>& entries) {
    entries.at(0).config = fastest = {"cpu-naive", {{"tile", 16}}};
  });
  const auto chosen = [&](const std::string& flags) {
    return json_of("tilewright best" + problem + "--json " + flags);
  };
  EXPECT_EQ(chosen("--objective energy")["config"]["tile"], 16);
  EXPECT_EQ(chosen("--objective energy")["match"], "nearest");

  update_store(default_folder(cpu), cpu, [&](std::vector<Entry>& entries) {
    Entry entry = entries.at(0);
    entry.problem.objective = Objective::energy;
    entry.config = frugal;
    entries.insert(entries.begin(), entry);
  });
  EXPECT_EQ(chosen("")["config"]["tile"], 16);
  EXPECT_EQ(chosen("--objective energy")["config"]["tile"], 256);
  EXPECT_EQ(chosen("--objective energy")["match"], "exact");

  std::vector<float> in(64 * 64UL);
  std::vector<float> out(in.size());
  Context context({.device = cpu_device, .objective = Objective::energy});
  EXPECT_EQ(
      transpose(context, MatrixView{in.data(), 64, 64}, MatrixView{out.data(), 64, 64}).config,
      "tile=256");
}

using GpuEnergy = Gpu;

TEST_F(GpuEnergy, IsMeasuredAndItsWinnerIsStoredBesideTheFastest) {
  const std::string tune =
      "tilewright tune transpose --shape 8192 --variant naive,padded --set tile=32 --set "
      "threads=256 --out . --json";
  json_of(tune);
  const nlohmann::json best = json_of(tune + " --objective energy")["best"];
  EXPECT_EQ(best["variant"], "padded");
  const double watts = best["metrics"]["power_w"];
  EXPECT_THAT(watts, testing::AllOf(testing::Gt(10), testing::Lt(2000)));
  EXPECT_GT(best["metrics"]["energy_j"], 0);
  const Store store = load_store(scratch());
  ASSERT_EQ(store.entries.size(), 2U);
  EXPECT_EQ(store.entries[0].problem.objective, Objective::time);
  EXPECT_EQ(store.entries[1].problem.objective, Objective::energy);
  EXPECT_EQ(shell("tilewright report . && grep -c 'Energy of a run' report.html").status, 0);
}

}  // namespace
}  // namespace tilewright::test
