// All of a user's problem that needs no GPU.
#include <cmath>

#include "support/saxpy_problem.hpp"
#include "user/t1/reference.hpp"

namespace tilewright::test {
namespace {

class T1 : public SaxpyProblem {};

TEST_F(T1, TheExampleCompilesFromItsDefaultsAtAnySize) {
  const UserKernel user = load({1000});
  EXPECT_EQ(to_string(user.problem()), "saxpy/user/1000/device");
  EXPECT_EQ(domain_of(user, user.problem(), {})->size(), 19);
  EXPECT_EQ(to_string(usual(user)), "saxpy BLOCK=256,ITEMS=1");
  EXPECT_EQ(user.kernel_file().dimensions(usual(user)), (Dimensions{{4, 1, 1}, {256, 1, 1}, 0}));
  EXPECT_EQ(compile(user.kernel_file().source(usual(user)), 75).symbol, "_Z5saxpyifPKfPf");
  EXPECT_EQ(user.reference(), "default configuration");
}

TEST_F(T1, EachDialectHasItsOwnGrid) {
  const auto grid = [&] {
    return load().kernel_file().dimensions({"saxpy", {{"BLOCK", 64}, {"ITEMS", 4}}}).grid;
  };
  kernel.update(Json::parse(
      R"({"ProblemSize": [1000, 30], "LocalSize": {"X": "BLOCK", "Y": "ITEMS"}, "GlobalSize": {"X": "130", "Y": 8}})"));
  EXPECT_THAT(grid(), testing::ElementsAre(130, 8, 1));
  kernel["GlobalSizeType"] = "OpenCL";
  EXPECT_THAT(grid(), testing::ElementsAre(3, 2, 1));
  kernel["GridDivX"] = {"BLOCK", "ITEMS"};
  EXPECT_THAT(grid(), testing::ElementsAre(4, 8, 1));
}

TEST_F(T1, ParametersOfEveryTypeReachATemplateWithOptionsWrittenForNvcc) {
  space = Json::parse(R"j({"TuningParameters": [
      {"Name": "n", "Type": "uint", "Values": [8, 16], "Default": [16]}, {"Name": "T", "Type": "string", "Values": "['double', 'float']"},
      {"Name": "HALF", "Type": "float", "Values": "[2, 0.5]"}, {"Name": "ON", "Type": "bool", "Values": "[False, True]", "Default": true},
      {"Name": "loop_unroll_factor_i", "Type": "int", "Values": "[0]"}]})j");
  kernel.update(Json::parse(
      R"j({"KernelName": "mine::fill<T, n>", "LocalSize": {"X": "n"}, "GridDivX": ["n"], "CompilerOptions": ["-std=c++11", "-O3 -DGIVEN=7", "-I", "inc", "-Xcompiler", "-Wall", "-arch=native", "--maxrregcount 40", "-Xptxas", "-O2", "--expt-relaxed-constexpr", "-use_fast_math"]})j"));
  replace_file(scratch() / "inc/own.h", "constexpr int own = 1;");
  replace_file(scratch() / "saxpy.cu", R"(#include <own.h>
    static_assert(n == 16 && sizeof(T) == 8 && 1 / HALF == 0.5 && ON && GIVEN == 7 && own == 1);
    static_assert(block_size_x == 16 && grid_size_x == 1 << 20);
    namespace mine { template <class U, int N> __global__ void fill(U* out) {
    #pragma unroll loop_unroll_factor_i
      for (uint i = 0; i < N; ++i) out[i] = INFINITY;
    } })");
  const UserKernel user = load();
  EXPECT_THAT(compile(user.kernel_file().source(usual(user)), 75).symbol, HasSubstr("fillIdLi16E"));
  EXPECT_THAT(
      user.other_macros(usual(user)),
      testing::IsSupersetOf({testing::Pair("GIVEN", "7"), testing::Pair("block_size_x", "16")}));
  replace_file(scratch() / "inc/own.h", "constexpr int own = 2;");
  EXPECT_NE(load().source_hash({}), user.source_hash({}));
}

TEST_F(T1, ArgumentsAreFilledAsTheFileSays) {
  using testing::ElementsAre;
  replace_file(scratch() / "data.bin", "\x01\x02\xff");
  EXPECT_THAT(filled(R"({"Type": "int8", "FillType": "BinaryRaw", "DataSource": "data.bin"})"),
              ElementsAre(1, 2, -1));
  EXPECT_THAT(filled(R"({"Type": "uint16", "FillType": "Generator", "DataSource": "2 * i - 1"})"),
              ElementsAre(65535, 1, 3));
  EXPECT_THAT(
      filled(
          R"j({"Type": "half", "FillType": "Generator", "DataSource": "[-0.1, 1e-7, 2047.6][i]"})j"),
      ElementsAre(-0.0999755859375, 0x1p-23, 2048));
  EXPECT_THAT(filled(R"j({"Type": "float2", "Size": "max(ITEMS) // 8", "FillValue": 1.5})j"),
              ElementsAre(1.5, 1.5));

  const char* const random =
      R"({"Type": "double", "Size": 1000, "FillType": "Random", "FillValue": 20})";
  const std::vector<double> numbers = filled(random);
  EXPECT_EQ(numbers, filled(random));
  EXPECT_THAT(std::ranges::minmax(numbers),
              testing::FieldsAre(testing::DoubleNear(0.1, 0.1), testing::DoubleNear(19.9, 0.1)));
  EXPECT_TRUE(std::ranges::none_of(numbers, [](double value) {
    return static_cast<float>(value) == value;
  }));  // Full mantissas.
}

TEST_F(T1, OutputsAreJudgedByTheFilesMethodAndAStrayNanNeverPasses) {
  const auto verdict = [&](const char* method, std::array<float, 3> actual) {
    kernel["ReferenceArguments"] = {{{"TargetName", "y"},
                                     {"FillValue", 10},
                                     {"ValidationMethod", method},
                                     {"ValidationThreshold", 0.1}}};
    const Argument y = load({3}).arguments().at(3);
    return Reference(y, y.expected->make(3), y.tolerance)
        .judge(reinterpret_cast<std::byte*>(actual.data()))
        .value_or("right");
  };
  EXPECT_EQ(verdict("SideBySideComparison", {10.06, 9.94, 10}), "right");
  EXPECT_EQ(verdict("SideBySideComparison", {10, 10.5, 11}),
            "y[1] is 10.5 and should be 10 (2 of 3 numbers are wrong)");
  EXPECT_EQ(verdict("SideBySideRelativeComparison", {10, 10.5, 10.9}), "right");
  EXPECT_THAT(verdict("AbsoluteDifference", {10.06, 9.94, 10}), HasSubstr("add up to 0.12"));
  EXPECT_THAT(verdict("SideBySideRelativeComparison", {10, NAN, INFINITY}), HasSubstr("2 of 3"));
  EXPECT_EQ(load().reference(), "given reference");
}

TEST_F(T1, TheRelativeComparisonHasAFloorAndHoldsIntegersEqualAsKttDoes) {
  const auto passes = [&]<class T>(const char* type, double expected, T actual) {
    kernel["Arguments"][3]["Type"] = type;
    kernel["ReferenceArguments"] = {{{"TargetName", "y"},
                                     {"FillValue", expected},
                                     {"ValidationMethod", "SideBySideRelativeComparison"},
                                     {"ValidationThreshold", 0.01}}};
    const Argument y = load({1}).arguments().at(3);
    return !Reference(y, y.expected->make(1), y.tolerance)
                .judge(reinterpret_cast<std::byte*>(&actual));
  };
  EXPECT_TRUE(passes("float", 0, 9e-5F));
  EXPECT_FALSE(passes("float", 0, 2e-4F));
  EXPECT_FALSE(passes("float", -10, -11.0F));
  EXPECT_TRUE(passes("int32", 1000, 1000));
  EXPECT_FALSE(passes("int32", 1000, 1001));
}

TEST_F(T1, KeysOfTheSchemaOfOtherToolsAndOfNotesAreAccepted) {
  document.merge_patch(Json::parse(R"({"$schema": "T1", "General": {"Anything": 1},
      "SearchSettings": {"Trials": 3}, "ConfigurationSpace": {"Constraints": []},
      "KernelSpecification": {"Device": {"DeviceId": 0}, "Profiling": false, "Author": "me"}})"));
  document["KernelSpecification"]["Arguments"][0].update(
      {{"_why", "the length"}, {"Comment", "n"}, {"TypeSize", 4}});
  EXPECT_EQ(load().arguments().size(), 4U);
}

TEST_F(T1, VectorsMayHaveThreeLanes) {
  replace_file(scratch() / "k.cu", "__global__ void k(double3* y) {}");
  document = Json::parse(read_file(TILEWRIGHT_SOURCE_DIR "/tests/cases/files/three_lanes.json"));
  EXPECT_EQ(load().arguments().at(0).bytes(), 64 * 24U);
  EXPECT_NO_THROW(load().require_matching_arguments(server_sm90()));
}

TEST_F(T1, AHeaderCountsHoweverItIsNamed) {
  space["TuningParameters"].push_back(
      {{"Name", "KIND"}, {"Type", "string"}, {"Values", "['fast']"}});
  kernel["CompilerOptions"] = {"-DGIVEN=\"sub/impl_fast.h\""};
  for (const char* start : {"#define HEADER \"sub/impl_fast.h\"\n#include HEADER", "#include GIVEN",
                            "/* why */ #  include \\\n \"sub/impl_fast.h\"",
                            "#define TEXT(a) #a\n#define JOIN(a) TEXT(sub/impl_##a.h)\n"
                            "#define NAME(a) JOIN(a)\n#include NAME(KIND)"}) {
    replace_file(scratch() / "saxpy.cu",
                 std::string(start) + "\n__global__ void saxpy(int* y) { *y = VALUE; }");
    replace_file(scratch() / "sub/impl_fast.h", "#define VALUE 1");
    const UserKernel before = load();
    const std::string code = compile(before.kernel_file().source(usual(before)), 75).code;

    replace_file(scratch() / "unrelated.h", start);
    EXPECT_EQ(load().source_hash({}), before.source_hash({})) << start;
    replace_file(scratch() / "sub/impl_fast.h", "#define VALUE 2");
    EXPECT_NE(load().source_hash({}), before.source_hash({})) << start;
    EXPECT_NE(compile(load().kernel_file().source(usual(before)), 75).code, code) << start;
    // What the old hash stands for can no longer be compiled.
    EXPECT_THROW(compile(before.kernel_file().source(usual(before)), 80), SourceChanged);
  }
}

TEST_F(T1, WithNoReferenceOnlyTheErrorsOfRoundingPass) {
  const Argument y = load({1}).arguments().at(3);
  const Reference reference(y, y.fill.make(1), y.tolerance);
  const auto passes = [&](double factor) {
    const auto value = static_cast<float>(factor * y.type.load(y.fill.make(1).get()));
    return !reference.judge(reinterpret_cast<const std::byte*>(&value));
  };
  EXPECT_TRUE(passes(1.00001));
  EXPECT_FALSE(passes(1.001));
}

TEST_F(T1, OneMoreValueSpoilsNoResultButAnotherInputDoes) {
  const auto hashes = [&] { return load().source_hash({}) + load().inputs_hash(); };
  const std::string before = hashes();
  space["TuningParameters"][1]["Values"] = "[1, 2, 3, 4, 8]";
  EXPECT_EQ(hashes(), before);
  space["TuningParameters"][1]["Values"] = "[2, 1]";  // Another default, and so another reference.
  const std::string reordered = hashes();
  EXPECT_NE(reordered, before);
  kernel["Arguments"][1]["FillValue"] = 3;
  EXPECT_NE(hashes(), reordered);
}

TEST_F(T1, ABudgetMayBeAnObjectOrAListAndYieldsToFlags) {
  Json own = document;
  const auto budget = [&](const char* text, const SearchOptions& given = {}) {
    own["Budget"] = Json::parse(text);
    return T1File(own, "").with_its_budget(given, 1000);
  };
  EXPECT_EQ(budget(R"({"Type": "ConfigurationCount", "BudgetValue": 200})").max_evaluations, 200U);
  EXPECT_EQ(budget(R"([{"Type": "ConfigurationFraction", "BudgetValue": 0.25}])").max_evaluations,
            250U);
  EXPECT_EQ(budget(R"([{"Type": "TuningDuration", "BudgetValue": 9}])").seconds, 9);
  EXPECT_EQ(budget(R"({"Type": "ConfigurationCount", "BudgetValue": 200})", {.max_evaluations = 5})
                .max_evaluations,
            5U);
}

TEST_F(T1, AFaultIsNamedWithItsKey) {
  for (const auto& [pointer, value, cause] :
       std::vector<std::tuple<std::string, Json, std::string>>{
           {"/ConfigurationSpace/TuningParameters/1/Values", "[]",
            "TuningParameters[1].Values is empty"},
           {"/ConfigurationSpace/TuningParameters/1/Values", "[1.5]", "not of the type int"},
           {"/ConfigurationSpace/TuningParameters/1/Values", "range(10**6)",
            "limit of 100000 values"},
           {"/ConfigurationSpace/TuningParameters/1/Name", "BLOCK", "repeats BLOCK"},
           {"/ConfigurationSpace/TuningParameters/1/Name", "a b", "cannot be a macro"},
           {"/ConfigurationSpace/Conditions/0/Expression", "BLOK > 1",
            "Conditions[0].Expression, `BLOK > 1`: the name 'BLOK'"},
           {"/KernelSpecification/ReferenceArgument/0/TargetName", "y",
            "ReferenceArgument is not a key of T1: write ReferenceArguments"},
           {"/KernelSpecification/References/0/TargetName", "y", "write ReferenceArguments"},
           {"/ReferenceArguments/0/TargetName", "y", "belongs in KernelSpecification"},
           {"/ConfigurationSpace/Constraints/0", "BLOCK > 64", "Constraints is not a key"},
           {"/KernelSpecification/Arguments/2/fill_type", "Random", "write FillType"},
           {"/KernelSpecification/Arguments/2/Seed", 4, "Arguments[2].Seed is not a key"},
           {"/KernelSpecification/LocalSize/y", 4, "write Y"},
           {"/KernelSpecification/Arguments/0/FillValue", 2.5, "int32 cannot hold"},
           {"/KernelSpecification/Arguments/0/FillValue", "2**31", "int32 cannot hold"},
           {"/KernelSpecification/Language", "OpenCL", "only CUDA"},
           {"/KernelSpecification/KernelFile", "absent.cu", "absent.cu"},
           {"/KernelSpecification/LocalSize", nullptr, "LocalSize.X is missing"},
           {"/KernelSpecification/Arguments/2/Type", "quad", "Arguments[2].Type is quad"},
           {"/KernelSpecification/Arguments/2/Size", "BLOCK", "use max(BLOCK)"},
           {"/KernelSpecification/Arguments/2/FillType", "Script",
            "Script, which is not supported"},
           {"/KernelSpecification/Arguments/3/AccessType", "ReadOnly", "no output to check"},
           {"/KernelSpecification/ReferenceArguments/0/TargetName", "z", "names no Vector"}}) {
    Json changed = document;
    changed[Json::json_pointer(pointer)] = value;
    EXPECT_THAT(refusal([&] {
                  UserKernel(T1File(changed, scratch() / "p.json")).require_runnable(server_sm90());
                }),
                HasSubstr(cause));
  }
}

TEST(PublicT1Files, AreCountedWithNoGpuAndNoSource) {
  if (test_data().empty()) GTEST_SKIP() << "needs TILEWRIGHT_TEST_DATA";
  for (const auto& [name, size] : {std::pair{"hub_convolution_milo", 4362},
                                   {"hub_dedispersion_milo", 11130},
                                   {"hub_gemm_milo", 116928},
                                   {"bat_GEMM-CAFF", 10312},
                                   {"ktt_CoulombSum3dCudaScript", 210},
                                   {"ktt_KernelTuningCudaScript", 4}}) {
    EXPECT_EQ(json_of("tilewright tune --dry-run --json " + (test_data() / "t1" / name).string() +
                      ".json")["space_size"],
              size)
        << name;
  }
}

}  // namespace
}  // namespace tilewright::test
