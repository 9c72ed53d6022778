#include "user/t1/draft.hpp"

#include "io/files.hpp"
#include "support/support.hpp"

namespace tilewright::test {
namespace {

TEST(Draft, KeepsTheCompilerFlagsEvenIfTheGuessedValuesDoNotCompile) {
  replace_file(scratch() / "k.cu", R"(
    template <int N> __global__ void k(REAL* x) {
      static_assert(N == 3, "three");
      x[0] = N;
    })");
  Json draft = draft_t1(scratch() / "k.cu", std::nullopt, "-DREAL=double");
  EXPECT_THAT(draft["ConfigurationSpace"]["_guess"].dump(), HasSubstr("Put other values first"));
  EXPECT_EQ(draft["KernelSpecification"]["CompilerOptions"].dump(), R"(["-DREAL=double"])");
}

}  // namespace
}  // namespace tilewright::test
