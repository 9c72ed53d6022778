#include <random>
#include <thread>

#include "support/support.hpp"
#include "tuner/measure/timer.hpp"

namespace tilewright::test {
namespace {

TEST(Sampling, SteadyTimesStopAtSixSamples) {
  EXPECT_EQ(sample_until({.seconds = 100}, [] { return 2.0; }),
            (Timing{2, 2, 2, 6, std::vector(6, 2.0)}));
}

TEST(Sampling, NoisyTimesStopAtTheCap) {
  int count = 0;
  EXPECT_EQ(sample_until({.most_samples = 40, .seconds = 100}, [&] { return ++count; }).median_ms,
            20.5);
}

TEST(Sampling, SlowRunsGetThreeSamples) {
  EXPECT_EQ(sample_until({.seconds = 0}, [] { return 2.0; }).samples, 3);
}

TEST(Sampling, AVerySlowFirstSampleIsTheLast) {
  EXPECT_EQ(sample_until({.prune_above_ms = 2}, [] { return 1000.0; }).samples, 1);
}

TEST(Sampling, TheIntervalHoldsTheTrueMedianNineteenTimesInTwenty) {
  std::mt19937_64 random(1);
  std::lognormal_distribution<double> skewed(0, 1);  // Its median is 1.
  for (const int samples : {6, 9, 20, 100}) {
    int held = 0;
    for (int trial = 0; trial < 2000; ++trial) {
      const Timing timing = sample_until({.noise = 0, .most_samples = samples, .seconds = 100},
                                         [&] { return skewed(random); });
      held += timing.low_ms <= 1 && 1 <= timing.high_ms ? 1 : 0;
    }
    EXPECT_GE(held, 1880) << samples;
    EXPECT_LT(held, 1995) << samples;
  }
}

class GpuTimer : public Gpu {};

TEST_F(GpuTimer, TheHostsDelayInLaunchingIsNotInTheFigure) {
  const auto device = open_device(describe_device(0));
  const Memory bytes = device->allocate(1024, Place::device);
  const Job dawdling = [&](Stream& stream) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    stream.fill(bytes.get(), 0, 1024);
  };
  Timer timer(*device);
  EXPECT_LT(timer.time(dawdling, Place::device, {}).low_ms, 10);
  EXPECT_GE(timer.time(dawdling, Place::pinned, {}).low_ms, 20);
}

TEST_F(GpuTimer, AJobThatWaitsForItsOwnStreamDoesNotDeadlock) {
  const auto device = open_device(describe_device(0));
  const Job waiting = [](Stream& stream) { stream.synchronize(); };
  EXPECT_EQ(Timer(*device).time(waiting, Place::device, {.seconds = 0}).samples, 3);
}

TEST_F(GpuTimer, ShortRivalsTakeSeveralSamplesInEachTurn) {
  const auto device = open_device(describe_device(0));
  std::string calls;
  const std::vector<Job> rivals = {[&](Stream&) { calls += "a"; }, [&](Stream&) { calls += "b"; }};
  Timer(*device).time_in_turn(rivals, Place::device, {.most_samples = 3, .seconds = INFINITY});
  EXPECT_THAT(calls, testing::EndsWith("aaaaaaaabbbbbbbb"));
}

TEST(Timer, ResetsTheInputBeforeEveryRun) {
  const auto cpu = open_device(describe_device(cpu_device));
  std::string calls;
  Timer(*cpu).time([&](Stream&) { calls += "j"; }, Place::device, {.most_samples = 2},
                   [&](Stream&) { calls += "r"; });
  EXPECT_EQ(calls, "rjrjrj");
}

TEST(Timer, RivalsTakeTurns) {
  const auto cpu = open_device(describe_device(cpu_device));
  std::string calls;
  const std::vector<Job> rivals = {[&](Stream&) { calls += "a"; }, [&](Stream&) { calls += "b"; }};
  EXPECT_EQ(Timer(*cpu).time_in_turn(rivals, Place::pinned, {.most_samples = 2})[1].samples, 2);
  EXPECT_EQ(calls, "ababab");
}

}  // namespace
}  // namespace tilewright::test
