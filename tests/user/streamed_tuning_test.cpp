#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/streaming.hpp"
#include "support/user_tuning.hpp"
#include "user/streaming/choice.hpp"

namespace tilewright::test {
namespace {

using testing::HasSubstr;

class StreamedTuning : public UserTuning {
 protected:
  void use_split_kernel(const std::string& body) {
    use_kernel(body);
    document["KernelSpecification"]["SplitGrid"] = {{"Axis", "X"}, {"RowsPerBlock", 256}};
    argument(1)["Split"] = argument(2)["Split"] = Json::object();
  }
  static Problem on_the_host() { return {.data = Place::pinned, .memory_limit = 2 * usual_size()}; }
  Outcome tune_streamed(const std::string& set = "streams=2") {
    Selection selection;
    selection.set(set);
    return tune({}, selection, on_the_host());
  }
  Choice choice(std::size_t limit) {
    const UserKernel user = kernel();
    const Problem problem =
        user.complete({.data = Place::pageable, .memory_limit = limit}, device());
    return look_up_streamed({{"mine", load_own_store(scratch() / "mine", device())}}, user, problem,
                            device(), gib);
  }
};
TILEWRIGHT_ON_EACH_DEVICE(StreamedTuning);

// Host data is timed by the wall clock, in which waiting for other processes' turns on the GPU can
// outweigh the 4 ms that V = 1 sleeps. So tests/CMakeLists.txt runs this one alone.
TEST_P(StreamedTuning, ParametersAndStreamsAreTunedTogetherAndTheWinnerServesOtherLimits) {
  use_split_kernel("y[i] = 2 * x[i];");
  const Outcome outcome = tune_streamed("streams=1,2");
  ASSERT_EQ(winner(outcome), 2) << verdict(outcome, 2);
  EXPECT_EQ(outcome.evaluations.size(), 8U);
  for (const Evaluation& one : outcome.evaluations) {
    EXPECT_TRUE(one.ok() && !one.duplicate) << one.reason;
    EXPECT_LE(one.peak_bytes, on_the_host().memory_limit);
    EXPECT_NE(one.bottleneck, "");
  }
  EXPECT_EQ(outcome.ceiling.name, "link");
  EXPECT_THAT(read_file(scratch() / "mine" / "journal.jsonl"), HasSubstr("timeline"));
  EXPECT_EQ(choice(gib).config["V"], 2);
  EXPECT_EQ(look_up_at({}).config["V"], 1);  // Nothing was tuned for resident data.
}

TEST_P(StreamedTuning, AConfigurationThatOutgrowsItsHaloDoesNotCount) {
  use_split_kernel("y[i] = 2 * x[i] + (V == 2 && i > 0 && x[i - 1] < 0);");
  const Outcome outcome = tune_streamed();
  EXPECT_EQ(winner(outcome), 1);
  EXPECT_THAT(verdict(outcome, 2), HasSubstr("of x, so its Halo of 0 is too small"));
}

TEST_P(StreamedTuning, AWrongDeclarationIsBadInput) {
  use_split_kernel("y[n - 1 - i] = x[i];");
  EXPECT_THAT(refusal([&] { tune_streamed().throw_any_refusal(); }),
              HasSubstr("of y, which is outside their slab"));
}

TEST_P(StreamedTuning, AResidentWinnerIsStreamedIfNothingElseWasTuned) {
  use_split_kernel("y[i] = 2 * x[i];");
  EXPECT_EQ(choice(mib).config["V"], 1);
  tune();
  EXPECT_EQ(choice(mib).config["V"], 2);
  EXPECT_EQ(choice(mib).match, Match::nearest);
}

TEST(StreamedCommands, TakeAPlaceALimitAndStreamsWithNoGpu) {
  const std::string stencil = fmt::format(" '{}' --memory-limit 16MiB --streams 2 --json",
                                          (examples / "stencil.json").string());
  const auto plan = json_of("tilewright tune --dry-run" + stencil)["problems"][0]["default"];
  EXPECT_THAT(plan["plan"].get<std::string>(), HasSubstr("on 2 streams"));
  EXPECT_LE(plan["peak_bytes"], 16 * mib);
  EXPECT_EQ(plan["resident_bytes"], 512 * mib);
  EXPECT_EQ(json_of("tilewright best --data pageable" + stencil)["config"]["streams"], 2);
  EXPECT_EQ(json_of("tilewright profile --dry-run" + stencil)["config"]["streams"], 2);
}

TEST(StreamedCommands, FaultsInTheDeclarationsAreNamed) {
  const Json stencil = Json::parse(read_file(examples / "stencil.json"));
  const auto expect_fault = [&](const std::string& pointer, const Json& value,
                                const std::string& cause) {
    Json changed = stencil;
    changed["KernelSpecification"][Json::json_pointer(pointer)] = value;
    replace_file(scratch() / "changed.json", changed.dump());
    expect_refused("tilewright tune changed.json --dry-run --memory-limit 1MiB", cause);
  };
  expect_fault("/SplitGrid/Axis", "W", "Axis is not X, Y or Z");
  expect_fault("/SplitGrid/RowsPerBlock", nullptr, "RowsPerBlock is missing");
  expect_fault("/Arguments/0/Split/Halo", -1, "Halo is -1");
  expect_fault("/Arguments/0/Split/Hallo", 1, "write Halo");
  expect_fault("/Arguments/0/Split", true, "must be an object");
  expect_fault("/Arguments/1/Split/Halo", 1, "out, which is written");
  expect_fault("/Arguments/1/Reduce", "mean", "is not sum, min or max");
  expect_fault("/Arguments/2/Split", Json::object(), "is for a Vector alone");
  expect_fault("/Arguments/0/Split", nullptr, "the least that would work is");
}

}  // namespace
}  // namespace tilewright::test
