// Narrow floating-point types, .npy files, reference kernels, and what a dry run finds.
#include <cuda_bf16.h>
#include <cuda_fp8.h>

#include "io/npy.hpp"
#include "support/saxpy_problem.hpp"
#include "support/user_tuning.hpp"
#include "user/t1/spec_to_t1.hpp"

namespace tilewright::test {
namespace {

using testing::ElementsAre;

void save_npy(const char* name, const char* descr, const Shape& shape, std::string_view bytes,
              bool fortran = false) {
  replace_file(scratch() / name, {npy_preamble({parse_npy_type(descr), fortran, shape}), bytes});
}

template <class Cuda>
void expect_as_cuda(const char* name) {
  const Json keys = {{"Type", name}};
  const NumberType type = NumberType::of({&keys, ""});
  for (int step = -4000; step <= 4000; ++step) {
    const float value = std::ldexp(static_cast<float>(step % 100) / 32, std::abs(step) / 100 - 20);
    const Cuda theirs(value);
    std::array<std::byte, sizeof(Cuda)> ours{};
    type.store(static_cast<double>(value), ours.data());
    ASSERT_EQ(ours, std::bit_cast<decltype(ours)>(theirs)) << name << " " << value;
    ASSERT_EQ(type.load(ours.data()), static_cast<float>(theirs)) << name << " " << value;
  }
}

TEST(NarrowFloats, AreConvertedAsCudaDoes) {
  expect_as_cuda<__nv_bfloat16>("bf16");
  expect_as_cuda<__nv_fp8_e4m3>("fp8_e4m3");
  expect_as_cuda<__nv_fp8_e5m2>("__nv_fp8_e5m2");
}

class ArgumentData : public SaxpyProblem {};

TEST_F(ArgumentData, NarrowFloatsAreHeldToTheKernelsOwn) {
  write_source(
      "#include <cuda_bf16.h>\n#include <cuda_fp8.h>\n"
      "__global__ void saxpy(int, __nv_bfloat16, const __nv_fp8_e4m3*, __nv_bfloat162*) {}");
  kernel["Arguments"][1]["Type"] = kernel["Arguments"][3]["Type"] = "bfloat16";
  kernel["Arguments"][2]["Type"] = "fp8_e5m2";
  EXPECT_THAT(refusal([&] { load().require_valid(server_sm90()); }),
              HasSubstr("fp8_e5m2*, and the kernel takes fp8_e4m3*"));
  kernel["Arguments"][2]["Type"] = "float8_e4m3fn";
  EXPECT_NO_THROW(load().require_valid(server_sm90()));

  const Json spec = to_t1(
      {"k", "k.cu", {1}, {}, {}, {"1"}, {"1"}},
      {arg::input(std::vector<__nv_fp8_e4m3>(1)), arg::output(std::vector<__nv_bfloat16>(1))});
  EXPECT_EQ(argument_types(T1File(spec, "")), "fp8_e4m3*,bfloat16*");
}

TEST_F(ArgumentData, ANpyFileGivesTheValuesThatNumpyDoes) {
  using std::string_view_literals::operator""sv;
  const char* const keys = R"({"Type": "int16", "Size": null, "DataSource": "a.npy"})";
  save_npy("a.npy", "'<i2'", {2}, "\1\0\0\1"sv);
  EXPECT_THAT(filled(keys), ElementsAre(1, 256));
  save_npy("a.npy", "'>i2'", {2, 3}, "\0\1\0\4\0\2\0\5\0\3\0\6"sv, true);
  EXPECT_THAT(filled(keys), ElementsAre(1, 2, 3, 4, 5, 6));
  save_npy("a.npy", "'|V2'", {1}, "\xc0\x3f");
  EXPECT_THAT(
      filled(R"({"Type": "bf16", "Size": 1, "FillType": "BinaryRaw", "DataSource": "a.npy"})"),
      ElementsAre(1.5));

  save_npy("a.npy", "'<f2'", {1}, "ab");
  EXPECT_THAT(refusal([&] { filled(keys); }),
              HasSubstr("holds '<f2', and its argument's Type is int16"));
  EXPECT_THAT(refusal([&] { filled(R"({"Type": "half", "DataSource": "a.npy"})"); }),
              HasSubstr("has 2 bytes, and its argument takes 6"));
}

TEST_F(ArgumentData, RandomWithABoundOfZeroIsStillRandom) {
  const std::vector<double> numbers =
      filled(R"({"Type": "float", "FillType": "Random", "FillValue": 0.0})");
  EXPECT_THAT(numbers, testing::Each(testing::AllOf(testing::Gt(0), testing::Lt(1))));
}

TEST_F(ArgumentData, ADryRunFindsABadTypeOrKeyWithOrWithoutTheSource) {
  const Json good = document;
  const auto expect_found = [&](const char* pointer, const Json& value, const char* cause) {
    Json changed = good;
    changed[Json::json_pointer(std::string("/KernelSpecification/") + pointer)] = value;
    replace_file(scratch() / "p.json", one_line(changed));
    expect_refused("tilewright tune p.json --dry-run", cause);
  };
  expect_found("Arguments/2/Type", "double", "argument 3 (x) has the type double*");
  expect_found("Arguments/2",
               {{"Type", "float"}, {"MemoryType", "Vector"}, {"DataSource", "x.npy"}},
               "x.npy, which is not a file");
  std::filesystem::remove(scratch() / "saxpy.cu");
  EXPECT_EQ(json_of("tilewright tune p.json --dry-run --json")["space_size"], 19);
  expect_found("Arguments/2/Type", "flaot", "Arguments[2].Type is flaot");
  expect_found("Arguments/2/AccessType", "Read", "AccessType is not");
  expect_found("Arguments/2/FilType", "Random", "write FillType");
  expect_found("LocalSize/X", "BLOK", "'BLOK' is not defined");
}

class UserReferences : public UserTuning {};
TILEWRIGHT_ON_EACH_DEVICE(UserReferences);

TEST_P(UserReferences, AReferenceKernelOverrulesAWrongDefault) {
  use_kernel("y[i] = (V == 1 ? 3 : 2) * x[i];", "[1, 2]", R"(
      __global__ void plain(int n, const float* x, float* y) {
        for (int i = threadIdx.x; i < n; i += blockDim.x) y[i] = x[i] + x[i];
      })");
  document["KernelSpecification"]["ReferenceKernel"] =
      Json::parse(R"({"KernelName": "plain", "GlobalSize": {"X": 1}, "LocalSize": {"X": 1024}})");
  const Outcome outcome = tune();
  EXPECT_EQ(winner(outcome), 2);
  EXPECT_THAT(verdict(outcome, 1), HasSubstr("incorrect"));
  EXPECT_EQ(outcome.reference, given_reference);
  EXPECT_EQ(look_up_at({1001}).config["V"], 2);
}

TEST_P(UserReferences, AKernelWithNoParametersIsCheckedAgainstANpyFileAndStored) {
  use_trap("drops_tail");
  document["ConfigurationSpace"] = Json::object();
  Json& spec = document["KernelSpecification"];
  spec.update(Json::parse(R"({"ProblemSize": [2], "LocalSize": {"X": 2}, "GlobalSize": {"X": 1},
      "Arguments": [{"Name": "y", "Type": "int8", "MemoryType": "Vector", "DataSource": "in.npy"}],
      "ReferenceArguments": [{"TargetName": "y", "DataSource": "out.npy"}]})"));
  replace_file(scratch() / "drops_tail.cu", "__global__ void k(char* y) { y[threadIdx.x] *= 2; }");
  save_npy("in.npy", "'|i1'", {2}, "\3\4");
  save_npy("out.npy", "'|i1'", {2}, "\6\7");
  EXPECT_THAT(tune().evaluations.at(0).reason, HasSubstr("y[1] is 8 and should be 7"));
  save_npy("out.npy", "'|i1'", {2}, "\6\10");
  EXPECT_TRUE(tune().best);
  EXPECT_EQ(look_up_at({2}).match, Match::exact);
}

}  // namespace
}  // namespace tilewright::test
