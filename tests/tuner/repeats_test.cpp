#include "tuner/measure/repeats.hpp"

#include <gtest/gtest.h>

namespace tilewright::test {
namespace {

constexpr double idle_empty_job_ms = 0.03;

/// How many repeats a user's kernel gets, if the first takes `first_ms`.
int count_of(double repeat_ms, double empty_job_ms, double first_ms = 0) {
  Repeats repeats(4, 1000, 0.4);
  int count = 0;
  for (; !repeats.are_enough(); ++count)
    repeats.add(count == 0 && first_ms > 0 ? first_ms : repeat_ms, empty_job_ms);
  return count;
}

TEST(Repeats, FillTheirTimeWithinTheirBounds) {
  EXPECT_EQ(count_of(0.1, idle_empty_job_ms), 1000);
  EXPECT_EQ(count_of(10, idle_empty_job_ms), 40);
  EXPECT_EQ(count_of(5000, idle_empty_job_ms), 4);
}

TEST(Repeats, DoNotDwindleWithTheNumberOfBusyProcesses) {
  for (const int others : {1, 8, 30}) {
    const double wait_ms =
        2.0 * others;  // A round of time slices, for which a repeat waits 4 times.
    EXPECT_NEAR(count_of(4 * wait_ms, wait_ms), 500, 1) << others;
    EXPECT_GE(count_of(10 * (1 + others) + 4 * wait_ms, wait_ms), 40) << others;
  }
}

TEST(Repeats, AreNotUsedUpByOneStall) { EXPECT_EQ(count_of(0.1, idle_empty_job_ms, 900), 1000); }

}  // namespace
}  // namespace tilewright::test
