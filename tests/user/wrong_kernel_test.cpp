// In each case the wrong configuration is also the fastest, so it wins unless the check stops it.
#include <cstring>

#include "io/files.hpp"
#include "support/user_tuning.hpp"

namespace tilewright::test {
namespace {

using testing::AllOf;
using testing::StartsWith;

class WrongKernels : public UserTuning {
 protected:
  void expect_rejected(const std::string& reason) {
    const Outcome outcome = tune();
    EXPECT_EQ(winner(outcome), 1);
    EXPECT_THAT(verdict(outcome, 2), AllOf(StartsWith("incorrect"), HasSubstr(reason)));
  }

  void use_poisoned_integers(const std::string& body) {
    use_kernel(body);
    std::string source = read_file(scratch() / "k.cu");
    source.replace(source.find("float* y"), std::strlen("float"), "int");
    replace_file(scratch() / "k.cu", source);
    argument(2)["Type"] = "int32";
    argument(2)["FillType"] = "Poison";
  }

  void expect_no_winner(const std::string& cause) {
    const Outcome outcome = tune();
    EXPECT_FALSE(outcome.best);
    EXPECT_THAT(refusal([&] { outcome.throw_any_refusal(); }), HasSubstr(cause));
    EXPECT_FALSE(std::filesystem::exists(scratch() / "mine/best.json"));
  }
};
TILEWRIGHT_ON_EACH_DEVICE(WrongKernels);

TEST_P(WrongKernels, OneHugeValueWidensNoOthersTolerance) {
  use_trap("huge_value");
  expect_rejected("y[1] is -12345");
}

TEST_P(WrongKernels, NorDoesASentinelThatFillsMostOfTheOutput) {
  use_kernel("y[i] = i % 1000 != 7 ? 3.4e38f : V == 1 ? x[i] : 1.01f * x[i];");
  expect_rejected("y[7]");
}

TEST_P(WrongKernels, NorDoManyLargeValuesThatAllDiffer) {
  use_kernel("y[i] = i % 3 != 0 ? 1e20f * x[i] : V == 1 ? x[i] : x[i] + 0.01f;");
  expect_rejected("y[0]");
}

TEST_P(WrongKernels, NorDoesOneBesideResultsThatMoveMuchWithTheirInputs) {
  use_kernel("y[i] = i == 0 ? 1e30f : V == 2 ? 0 : (x[i] + 1000.5f) - 1000.4f;");
  expect_rejected("y[1] is 0");
  use_kernel("y[i] = i == 0 ? 1e38f : expf(40 * x[i]) * (V == 2 ? 1.005f : 1);");
  expect_rejected("y[1]");
}

TEST_P(WrongKernels, ACopyPastTheEndDoesNotMistakeOneGuardForAnother) {
  use_kernel("y[i] = x[i];\n if (V == 2 && i == 0) y[n] = x[n];");
  expect_rejected("it wrote outside y");
}

TEST_P(WrongKernels, ADeclaredOutputThatCannotFailIsAnErrorBesideOneThatCan) {
  use_kernel("const_cast<float*>(x)[i] *= 2;\n if (V == 1) y[i] = 0;");
  argument(1)["AccessType"] = argument(2)["AccessType"] = "WriteOnly";
  expect_no_winner("y is all zeros");
}

TEST_P(WrongKernels, AnInputMustComeBackUnchanged) {
  use_trap("writes_input");
  expect_rejected("it changed its input x");
}

TEST_P(WrongKernels, SoMustOneThatOnlyItsConstPointerMarks) {
  use_trap("writes_input");
  argument(1).erase("AccessType");
  argument(2)["Output"] = 1;
  expect_rejected("it changed its input x");
}

TEST_P(WrongKernels, EveryTimedRunIsChecked) {
  use_trap("sometimes_wrong");
  expect_rejected("in a timed run");
}

TEST_P(WrongKernels, AFinalistRunsMoreOftenThanItIsTimed) {
  use_kernel("y[i] = V == 2 && i == 5 && ++launches % 230 == 0 ? 0 : 2 * x[i];", "[1, 2]",
             "__device__ unsigned launches;");
  expect_rejected("y[5] is 0");
  EXPECT_EQ(winner(tune()), 1) << "the journal must remember it";
}

TEST_P(WrongKernels, ACachedAnswerShowsOnFreshInputs) {
  use_kernel("if (V == 1 || kept[i] == 0) kept[i] = 2 * x[i];\n y[i] = kept[i];", "[1, 2]",
             "__device__ float kept[1 << 21];");
  expect_rejected("on fresh inputs");
}

TEST_P(WrongKernels, SoDoesOneUnderAGivenReference) {
  use_kernel("if (V == 1 || kept[i] == 0) kept[i] = x[i];\n y[i] = kept[i];", "[1, 2]",
             "__device__ float kept[1 << 21];");
  argument(1)["RandomSeed"] = 5;
  document["KernelSpecification"]["ReferenceArguments"] = {
      {{"TargetName", "y"}, {"FillType", "Random"}, {"RandomSeed", 5}}};
  expect_rejected("on fresh inputs");
}

TEST_P(WrongKernels, AKernelThatWorksOnlyOnceFindsItsOutputCleared) {
  use_kernel("if (V == 1 || !done[i]) y[i] = 2 * x[i];\n done[i] = true;", "[1, 2]",
             "__device__ bool done[1 << 21];");
  argument(2)["AccessType"] = "WriteOnly";
  expect_rejected("in a timed run");
}

TEST_P(WrongKernels, ASkippedWriteShowsWhereTheRightResultIsPoison) {
  // No configuration writes y[1], which is no fault where the default is the reference.
  use_poisoned_integers("if (i % 8 != 1 && (V == 1 || i % 8 != 3)) y[i] = i % 8 == 3 ? -1 : i;");
  expect_rejected("y[3]");
}

TEST_P(WrongKernels, SoDoesItUnderAGivenReference) {
  use_poisoned_integers("if (V == 1 || i % 8 != 3) y[i] = i % 8 == 3 ? -1 : i;");
  document["KernelSpecification"]["ReferenceArguments"] = {
      {{"TargetName", "y"}, {"FillType", "Generator"}, {"DataSource", "-1 if i % 8 == 3 else i"}}};
  expect_rejected("y[3]");
}

TEST_P(WrongKernels, AndWhereTheRightResultIsANan) {
  use_kernel(R"(if (i % 8 != 1 && (V == 1 || i % 8 != 3)) y[i] = i % 8 == 3 ? nanf("") : x[i];)");
  argument(2)["FillType"] = "Poison";
  expect_rejected("y[3]");
}

TEST_P(WrongKernels, AnInputOfZerosIsAnErrorThatSaysWhatToChange) {
  use_trap("zero_input");
  expect_no_winner("cannot fail: by the default configuration, y is all zeros. Give x a FillType");
}

TEST_P(WrongKernels, SoIsAnOutputOfNansOrOneThatStaysAsItWas) {
  use_kernel("y[i] = NAN;");
  expect_no_winner("y holds only NaN");
  use_kernel("y[i] += 0 * x[i];");
  argument(2)["FillType"] = "Random";
  expect_no_winner("y is what it was before the launch");
}

TEST_P(WrongKernels, SoIsAToleranceThatZerosWouldMeet) {
  use_kernel("if (V == 1) y[i] = 1e-6f;");
  document["KernelSpecification"]["ReferenceArguments"] = {
      {{"TargetName", "y"}, {"FillValue", 1e-6}}};
  expect_no_winner("y is all zeros, within its tolerance");
}

TEST_P(WrongKernels, UncheckedTimesAnywayAndTheResultHoldsForItsOwnSizeAlone) {
  use_trap("zero_input");
  document["KernelSpecification"]["Unchecked"] = true;
  EXPECT_EQ(winner(tune()), 2);
  EXPECT_EQ(look_up_at({}).entry.value().reference, "unchecked");
  EXPECT_EQ(look_up_at({2 * usual_size()}).match, Match::fallback);
}

TEST_P(WrongKernels, AnUncheckedWinnerDoesNotPushOutACheckedOne) {
  use_trap("huge_value");
  tune();
  document["KernelSpecification"]["Unchecked"] = true;
  EXPECT_EQ(winner(tune()), 2);
  EXPECT_EQ(look_up_at({}).config["V"], 1);
}

TEST_P(WrongKernels, ADefaultThatIsOutvotedDoesNotWin) {
  use_trap("wrong_default");
  expect_no_winner("agree with each other than with the default (V=1)");
  expect_no_winner("agree with each other");  // Also from the journal.
}

TEST_P(WrongKernels, TheyOutvoteItAlsoIfTheyRoundInOtherWays) {
  use_kernel("y[i] = V == 1 ? x[i] : x[i] / V * (3 * V);", "[1, 3, 7]");
  expect_no_winner("agree with each other");
}

TEST_P(WrongKernels, ButNotIfEachIsWrongInItsOwnWayOrDoesNothing) {
  use_kernel("if (V < 4) y[i] = V * x[i];", "[1, 2, 3, 4, 5]");
  expect_rejected("should be");
}

TEST_P(WrongKernels, AFloatForAnIntIsAnErrorThatNamesTheArgument) {
  use_trap("drops_tail");
  argument(0)["Type"] = "float";
  expect_no_winner("argument 1 (n) has the type float, and the kernel takes int32");
}

class RightKernels : public UserTuning {
 protected:
  void expect_accepted() {
    const Outcome outcome = tune();
    EXPECT_EQ(verdict(outcome, 1), "passed");
    EXPECT_EQ(verdict(outcome, 2), "passed");
    EXPECT_TRUE(outcome.best);
  }

  /// A sum of terms of both signs, forwards or backwards.
  static std::string long_sum(const std::string& term, const std::string& result = "sum") {
    return "if (i >= 4096) return;\n float sum = 0;\n for (int s = 0; s < 2000; ++s) {\n"
           "const int j = (i * 7 + (V == 1 ? s : 1999 - s) * (i % 64 + 1)) % n; sum += " +
           term + ";\n}\n y[i] = " + result + ";";
  }
};
TILEWRIGHT_ON_EACH_DEVICE(RightKernels);

TEST_P(RightKernels, ALongSumInAnotherOrderPassesThoughItCancels) {
  use_kernel(long_sum("(x[j] - 0.5f) * 1.1f"));
  expect_accepted();
}

TEST_P(RightKernels, AlsoWhereItsTermsComeFromNoInput) {
  use_kernel(long_sum("(j * 2654435761u >> 8) * 1.1e-7f - 0.92275f"));
  expect_accepted();
}

TEST_P(RightKernels, AlsoWhereRowsDifferInScaleOrAreCutOffAtZero) {
  use_kernel(long_sum("(x[j] - 0.5f) * 1.1f", "fmaxf(sum, 0) * (i % 2 == 0 ? 1e-9f : 1e6f)"));
  expect_accepted();
}

TEST_P(RightKernels, AlsoWhereMostResultsAreNothingButRounding) {
  use_kernel(R"(const float a = x[i] * 1.1f, b = x[(i + 1) % n] * 1.3f, c = x[(i + 2) % n];
                volatile float sum = V == 1 ? (a + b) + c : a + (b + c);
                y[i] = i % 8 == 0 ? sum : sum - c - b - a;)");
  expect_accepted();
}

TEST_P(RightKernels, SoDoesAnotherFormOfAFunctionThatTendsToZero) {
  use_kernel(R"(const float v = 12 * x[i] - 6, u = 0.79788f * (v + 0.044715f * v * v * v);
                y[i] = V == 1 ? 0.5f * v * (1 + tanhf(u)) : v / (1 + expf(-2 * u));)");
  expect_accepted();
}

TEST_P(RightKernels, AndOfADifferenceOfWholeNumbers) {
  use_kernel(R"(const float a = x[i], b = x[(i + 1) % n], c = x[(i + 2) % n];
                y[i] = V == 1 ? 0.1f * a - 0.2f * b + 0.1f * c : 0.1f * (a - 2 * b + c);)");
  argument(1).update({{"FillType", "Generator"}, {"DataSource", "i % 97"}});
  expect_accepted();
}

TEST_P(RightKernels, MaskedStoresPassOverAnyFill) {
  use_kernel("if (x[i] > 0.5f) y[i] = 2 * x[i];");
  argument(2).update({{"AccessType", "WriteOnly"}, {"FillType", "Poison"}});
  expect_accepted();
}

TEST_P(RightKernels, AtomicsFindTheirOutputRestoredBeforeEachRun) {
  use_kernel("atomicAdd(&y[i / 64], x[i]);");
  argument(2)["AccessType"] = "WriteOnly";
  expect_accepted();
}

TEST_P(RightKernels, SoDoesACounterInAVariable) {
  use_kernel("if (atomicAdd(&ticket[0], 1) < n) y[i] = 2 * x[i];", "[1, 2]",
             "__device__ int ticket[1];");
  document["KernelSpecification"]["Arguments"].push_back(
      {{"Name", "ticket"}, {"Type", "int32"}, {"MemoryType", "Symbol"}});
  expect_accepted();
}

TEST_P(RightKernels, NansAndInfinitiesPassInTheSamePlacesAndTheRestIsCompared) {
  use_kernel(
      R"(y[i] = i % 4 == 0 ? (V == 3 ? 0 : NAN) : i % 4 == 1 ? (V == 4 ? -INFINITY : INFINITY)
                       : V == 5 ? x[i] : 2 * x[i];)",
      "[1, 2, 3, 4, 5]");
  const Outcome outcome = tune();
  EXPECT_EQ(winner(outcome), 2);
  EXPECT_THAT(verdict(outcome, 3), HasSubstr("y[0] is 0 and should be nan"));
  EXPECT_THAT(verdict(outcome, 4), HasSubstr("y[1] is -inf and should be inf"));
  EXPECT_THAT(verdict(outcome, 5), HasSubstr("y[2]"));
}

}  // namespace
}  // namespace tilewright::test
