// What is made of the tracer's records: the kernels' times, and the comparison of copies.
#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "io/files.hpp"
#include "support/support.hpp"
#include "user/program/kernel_name.hpp"
#include "user/program/outputs.hpp"
#include "user/program/timed_kernels.hpp"

namespace tilewright::program {
namespace {

using test::HasSubstr;
using test::scratch;

Trace trace_of(const std::string& log, std::string_view data = "") {
  const std::filesystem::path folder = scratch() / "trace";
  replace_file(folder / "1.log", log);
  replace_file(folder / "1.data", data);
  Trace trace = read_trace(folder);
  std::filesystem::remove_all(folder);
  return trace;
}

template <class T>
std::string_view bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

/// Why the second array is rejected, or "same". The kernel is `symbol`, and was passed `type`.
template <class T>
std::string verdict(const std::vector<T>& right, const std::vector<T>& own, const std::string& type,
                    const std::string& given = "", const std::string& symbol = "k") {
  const std::string log =
      fmt::format("kernel 0 {}\nlaunch 0 1 2 3 4\noutput 1 64 {} device\ncopy 0 1 64 4096 {} 0 1\n",
                  symbol, type, bytes_of(right).size());
  return compare_outputs(trace_of(log, bytes_of(right)), trace_of(log, bytes_of(own)), given)
      .value_or("same");
}

template <class T>
std::vector<T> wave() {
  std::vector<T> values(1000);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<T>(std::sin(i + 1));
  return values;
}

template <class T>
std::vector<T> with(std::vector<T> values, std::size_t index, std::type_identity_t<T> value) {
  values[index] = value;
  return values;
}

TEST(ProgramOutputs, RealsMayDifferByRoundingAlone) {
  const std::vector<float> right = wave<float>();
  EXPECT_EQ(verdict(right, with(right, 7, right[7] * 1.000001F), "f32"), "same");
  EXPECT_THAT(verdict(right, with(right, 7, right[7] * 1.01F), "f32"),
              HasSubstr("f32 element 7 is"));
  EXPECT_NE(verdict(right, with(right, 7, NAN), "f32"), "same");
  EXPECT_NE(verdict(with(right, 7, INFINITY), right, "f32"), "same");
  const std::vector<float> with_outlier = with(right, 0, 1e30F);
  EXPECT_NE(verdict(with_outlier, with(with_outlier, 7, 0), "f32"), "same");
  const std::vector<double> doubles = wave<double>();
  EXPECT_EQ(verdict(doubles, with(doubles, 7, doubles[7] + 1e-14), "f64"), "same");
  EXPECT_NE(verdict(doubles, with(doubles, 7, doubles[7] + 1e-6), "f64"), "same");
  EXPECT_EQ(verdict<float>({1234.567F}, {1234.568F}, "f32"), "same");
}

TEST(ProgramOutputs, SixteenBitRealsMayDifferInTheirLastBit) {
  using Bits = std::vector<std::uint16_t>;
  for (const char* type : {"f16", "bf16"}) {
    EXPECT_EQ(verdict(Bits{0x3e55}, Bits{0x3e56}, type), "same");
    EXPECT_NE(verdict(Bits{0x3e55}, Bits{0x3e95}, type), "same");
  }
}

TEST(ProgramOutputs, WholeNumbersHeldAsRealsMayNotBeOffByOne) {
  std::vector<float> indices(1 << 20);
  std::iota(indices.begin(), indices.end(), 0.0F);
  EXPECT_NE(verdict(indices, with(indices, 1'000'000, 1'000'001), "f32"), "same");
  EXPECT_EQ(verdict(indices, with(indices, 1000, 1000.0001F), "f32"), "same");
}

TEST(ProgramOutputs, WrongIntegersNeverPassAsRounding) {
  std::vector<int> like_reals(1000);
  for (int i = 0; i < 1000; ++i) like_reals[i] = 1'000'000'000 + 100'003 * i;
  const std::vector<int> wrong = with(like_reals, 5, like_reals[5] + 1);
  EXPECT_NE(verdict(like_reals, wrong, "int", "", "_Z1kPiPf"), "same");
  EXPECT_NE(verdict(like_reals, wrong, "unknown"), "same");
  for (const char* type : {"f32", "unknown", "int"}) {
    EXPECT_NE(verdict<int>({5, -1}, {6, -1}, type, "", "_Z1kPf"), "same");
    EXPECT_NE(verdict<int>({5, -1}, {5, -2}, type, "", "_Z1kPf"), "same");
  }
  EXPECT_NE(verdict<int>({5, 7}, {6, 7}, "int", "f32"), "same");
}

TEST(ProgramOutputs, AnUnknownTypeIsRealOnlyOnGoodEvidenceOrIfGiven) {
  const std::vector<float> right = wave<float>();
  const std::vector<float> rounded = with(right, 7, right[7] * 1.000001F);
  EXPECT_EQ(verdict(right, rounded, "unknown", "", "_Z1k4ArgsIfE"), "same");
  EXPECT_THAT(verdict(right, rounded, "unknown"), HasSubstr("give --output-type"));
  EXPECT_EQ(verdict(right, rounded, "unknown", "f32"), "same");
  EXPECT_NE(verdict(right, rounded, "f32", "int"), "same");
}

TEST(ProgramOutputs, AnArenaTakesTheTypeOfEachPart) {
  const Trace trace = trace_of(
      "output 1 100 f32 device\noutput 1 104 int device\noutput 2 200 f64 device\noutput 2 200 f16 "
      "device\n"
      "copy 0 1 100 0 4 0 1\ncopy 0 1 104 0 4 0 1\ncopy 0 1 100 0 8 0 1\ncopy 0 2 204 0 4 0 "
      "1\ncopy 0 3 100 0 4 0 1\n",
      "abcdefgh");
  std::string types;
  for (const TracedCopy& copy : trace.copies) types += copy.type + ' ';
  EXPECT_EQ(types, "f32 int int f16 unknown ");
}

TEST(ProgramOutputs, TheDataMayBeCutIntoOtherCopies) {
  const Trace whole = trace_of("copy 0 1 64 1000 8 8 1\n", "abcdefgh");
  const auto same = [&](const char* log, const char* data) {
    return !compare_outputs(whole, trace_of(log, data), "");
  };
  const char* const staged = "copy 0 1 64 500 3 3 1\ncopy 3 1 67 500 5 5 1\n";
  EXPECT_TRUE(same(staged, "abcdefgh"));
  EXPECT_FALSE(same(staged, "defghabc"));
  const char* const backwards = "copy 0 1 68 504 4 4 1\ncopy 4 1 64 500 4 4 1\n";
  EXPECT_TRUE(same(backwards, "efghabcd"));
  EXPECT_FALSE(same(backwards, "efghabcX"));
  EXPECT_TRUE(same("copy 0 1 64 500 2 4 2\ncopy 4 1 66 502 2 4 2\n", "abefcdgh"));
  EXPECT_FALSE(same("copy 0 1 64 500 4 4 1\n", "abcd"));
}

TEST(ProgramOutputs, AHashMustBeEqualWhateverTheType) {
  const std::vector<double> hash = {1.5};
  const Trace right = trace_of("digest 0\n", bytes_of(hash));
  EXPECT_FALSE(compare_outputs(right, right, "f64"));
  EXPECT_TRUE(
      compare_outputs(right, trace_of("digest 0\n", bytes_of(with(hash, 0, 1.5 + 1e-15))), "f64"));
}

TEST(ProgramTrace, RecordsThatAreMissingOrCutShortMakeItIncomplete) {
  EXPECT_TRUE(trace_of("busy\nkernel 0 k\nlaunch 0 1 2 3 4\nflushed\n").complete);
  for (const char* log : {"busy\nflushed\nbusy\n", "kernel 0 k\nlaunch 0 1", "launch 9 1 2 3 4\n",
                          "kernel 0 k\nlaunch 0 0 0 3 4\n", "copy 2 1 64 500 4 4 1\n"})
    EXPECT_FALSE(trace_of(log, "abcd").complete) << log;
}

TEST(ProgramTrace, ManagedMemoryIsUnseenUnlessItIsCopied) {
  EXPECT_TRUE(trace_of("output 1 64 f32 host\ncopy 0 2 99 500 4 4 1\n", "abcd").has_unseen_outputs);
  EXPECT_FALSE(
      trace_of("output 1 64 f32 host\ncopy 0 1 64 500 4 4 1\n", "abcd").has_unseen_outputs);
}

TEST(ProgramObjective, KernelsThatOverlapCountOnce) {
  const Trace trace = trace_of(
      "kernel 0 _Z4copyILi4EEvPf\nkernel 1 _Z9copy_slowPf\n"
      "launch 0 1000 4000 1 1\nlaunch 1 2000 3000 1 1\nlaunch 1 3500 5000 1 1\nlaunch 0 9000 10000 "
      "1 1\n");
  EXPECT_DOUBLE_EQ(TimedKernels("").time_ms(trace), 0.005);
  EXPECT_DOUBLE_EQ(TimedKernels("^copy$").time_ms(trace), 0.004);
  EXPECT_DOUBLE_EQ(TimedKernels("<4>").time_ms(trace), 0.004);
  EXPECT_DOUBLE_EQ(TimedKernels("slow").time_ms(trace), 0.0025);
  EXPECT_DOUBLE_EQ(TimedKernels("float").time_ms(trace), 0);
}

TEST(ProgramKernels, ASignatureGivesThePointersThatMayBeWritten) {
  const auto outputs = [](std::string_view signature) {
    std::string text;
    for (const auto& [position, type] : output_parameters(signature))
      text += fmt::format("{}:{} ", position, type);
    return text;
  };
  EXPECT_EQ(outputs(demangled("_Z1kPfPKfiP6__half")), "0:f32 3:f16 ");
  EXPECT_EQ(outputs("void (anonymous namespace)::k<1, 2>(Pair<int, int>, double2*, void (*)(int, "
                    "int), unsigned char*)"),
            "1:f64 3:int ");
  EXPECT_EQ(outputs("k(uint4*, __nv_bfloat162*, Point*, float**, float volatile*)"),
            "0:int 1:bf16 2:unknown 3:unknown 4:f32 ");
  EXPECT_EQ(outputs("void k<4>(int*, std::enable_if<((4)>(2)), int>::type, float*)"), "0:int ");
  EXPECT_EQ(outputs("plain_c_kernel"), "");
}

}  // namespace
}  // namespace tilewright::program
