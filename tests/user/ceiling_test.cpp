#include "user/t1/ceiling.hpp"

#include "support/saxpy_problem.hpp"
#include "support/user_tuning.hpp"
#include "user/t1/spec_to_t1.hpp"

namespace tilewright::test {
namespace {

class UserWork : public SaxpyProblem {
 protected:
  Work work() const { return load({1000}).work({}); }
  UserCeiling ceiling() const { return {work(), load().arguments(), {1e12, 40e12, 1e12}}; }
};

TEST_F(UserWork, FollowsTheArgumentsUnlessItIsDeclared) {
  EXPECT_THAT(work(), testing::FieldsAre(12000, 0));
  kernel["Arguments"][3].erase("AccessType");
  kernel["Work"]["Flops"] = "2 * ProblemSize[0]";
  EXPECT_THAT(work(), testing::FieldsAre(8000, 2000));
  kernel["Work"]["Bytes"] = 5e3;
  EXPECT_EQ(work().bytes, 5000);

  const KernelSpec spec = {"k",   "k.cu", {9}, {{"B", {1}}}, {},
                           {"B"}, {"1"},  "0", {},           "ProblemSize[0]"};
  EXPECT_THAT(UserKernel(T1File(to_t1(spec, {arg::output(std::vector<double>(9))}), "")).work({}),
              testing::FieldsAre(72, 9));
}

TEST_F(UserWork, ABadAmountIsNamed) {
  for (const auto& [text, cause] : {std::pair{R"({"Flops": -1})", "Work.Flops must be above 0"},
                                    {R"({"Bytes": "BLOCK"})", "cannot follow the parameter"},
                                    {R"({"FLOPs": 1})", "write Flops"}}) {
    kernel["Work"] = Json::parse(text);
    EXPECT_THAT(refusal([&] { work(); }), HasSubstr(cause));
  }
}

TEST_F(UserWork, TheCeilingIsTheSlowerRoofInThePrecisionOfTheBuffers) {
  kernel["Work"] = {{"Bytes", 1e6}, {"Flops", 1e7}};
  EXPECT_EQ(ceiling().name(), "copy");
  kernel["Arguments"][2]["Type"] = "double";
  EXPECT_EQ(ceiling().name(), "fma");
  EXPECT_THAT(compile(ceiling().fma_kernel(), 90),
              testing::Field(&Cubin::registers, testing::Ge(32)));
}

TEST_F(UserWork, ACeilingThatWouldCostTooMuchIsLeftOut) {
  const auto cpu = open_device(describe_device(cpu_device));
  EXPECT_TRUE(ceiling().job(*cpu));
  for (const char* key : {"Bytes", "Flops"}) {
    kernel["Work"] = {{key, 1e18}};
    EXPECT_FALSE(ceiling().job(*cpu)) << key;
  }
}

class UserCeilings : public UserTuning {};
TILEWRIGHT_ON_EACH_DEVICE(UserCeilings);

TEST_P(UserCeilings, AreMeasuredWithTheWinner) {
  use_kernel("y[i] = 2 * x[i];", "[2]");
  EXPECT_THAT(tune().ceiling, testing::FieldsAre("copy", testing::Gt(0)));
  if (GetParam() == cpu_device) return;
  document["KernelSpecification"]["Work"]["Flops"] = 1e11;
  EXPECT_THAT(tune().ceiling, testing::FieldsAre("fma", testing::Gt(0)));
}

}  // namespace
}  // namespace tilewright::test
