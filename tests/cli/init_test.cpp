#include <nlohmann/json.hpp>

#include "io/files.hpp"
#include "support/support.hpp"

namespace tilewright::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;

std::vector<json> each(const json& list, const char* key) {
  std::vector<json> values;
  for (const json& item : list) values.push_back(item.value(key, json()));
  return values;
}

/// What `init` prints, which a dry run must accept.
json draft_of(const std::string& arguments) {
  EXPECT_GE(json_of("tilewright init " + arguments +
                    " > p.json && tilewright tune p.json --dry-run --json")["space_size"],
            1);
  return json::parse(read_file(scratch() / "p.json"));
}

TEST(Init, FindsTheExamplesParametersAndArguments) {
  const json draft = draft_of(TILEWRIGHT_SOURCE_DIR "/examples/saxpy.cu");
  const json& kernel = draft["KernelSpecification"];
  EXPECT_THAT(each(draft["ConfigurationSpace"]["TuningParameters"], "Name"),
              ElementsAre("BLOCK", "ITEMS"));
  EXPECT_EQ(kernel["LocalSize"]["X"], "BLOCK");
  EXPECT_THAT(each(kernel["Arguments"], "Name"), ElementsAre("n", "a", "x", "y"));
  EXPECT_THAT(each(kernel["Arguments"], "Type"), ElementsAre("int32", "float", "float", "float"));
  EXPECT_THAT(each(kernel["Arguments"], "AccessType"),
              ElementsAre(nullptr, nullptr, "ReadOnly", "ReadWrite"));
  EXPECT_THAT(each(kernel["Arguments"], "_guess"), testing::Each(testing::Ne(nullptr)));
}

TEST(Init, ReadsTemplatesNamespacesTypedefsAndDefaultsAsPeopleWriteThem) {
  replace_file(scratch() / "my kernels.cu",
               "\xef\xbb\xbf#ifndef TILE\r\n#define TILE 32 // A side.\r\n#endif\r\n"
               R"(
    // __global__ void commented(int) {}
    typedef unsigned long long Count;
    struct Point { float x, y, z; };
    __constant__ float weights[9];
    extern "C" { __global__ void other() {} }
    namespace a::b {
    template <class T, int ROWS = 4>
    __global__ void __launch_bounds__(TILE * 32)
    blur(const Point points[], float4* __restrict__ /* out */ out, Count n, T scale = T(1)) {
      out[blockIdx.y * ROWS].x = weights[0];
    } })");
  expect_refused("tilewright init 'my kernels.cu'", "give --kernel one of other, a::b::blur");
  expect_refused("tilewright init 'my kernels.cu' --kernel commented", "has no kernel commented");
  const json draft = draft_of("'my kernels.cu' --kernel blur");
  const json& kernel = draft["KernelSpecification"];
  EXPECT_EQ(kernel["KernelName"], "a::b::blur<T, ROWS>");
  EXPECT_THAT(each(draft["ConfigurationSpace"]["TuningParameters"], "Values"),
              ElementsAre("['float']", "[4, 2, 8]", "[32, 16, 64]"));
  EXPECT_EQ(kernel["ProblemSize"].size(), 2U);
  EXPECT_THAT(each(kernel["Arguments"], "Name"),
              ElementsAre("points", "out", "n", "scale", "weights"));
  EXPECT_THAT(each(kernel["Arguments"], "Type"),
              ElementsAre("custom", "float4", "uint64", "float", "float"));
  EXPECT_EQ(kernel["Arguments"][0]["TypeSize"], 12);
}

TEST(Init, AMissingHeaderIsNamedAtItsLineAndFoundThroughTheFlags) {
  replace_file(scratch() / "inc/real.h",
               "#ifndef OTHER\n#define OTHER 2\n#endif\nusing Real = double;");
  replace_file(scratch() / "src/k.cu", "\n#include <real.h>\n__global__ void k(Real*) {}");
  expect_refused("tilewright init src/k.cu", "k.cu(2): fatal error: real.h");
  const json draft = draft_of("src/k.cu --nvcc-flags '-I inc -O3'");
  EXPECT_EQ(draft["KernelSpecification"]["Arguments"][0]["Type"], "double");
  EXPECT_EQ(draft["ConfigurationSpace"]["TuningParameters"], json::array());
}

TEST(Init, SaysSoIfItsGuessDoesNotCompileOrThereIsNoKernel) {
  replace_file(scratch() / "k.cu",
               "template <int N> __global__ void k(int*) { static_assert(N == 77); }");
  EXPECT_THAT(json_of("tilewright init k.cu")["ConfigurationSpace"]["_guess"].dump(),
              HasSubstr("static assertion failed"));
  replace_file(scratch() / "k.cu", "__global__ void declared(int*); template <int N /* unclosed");
  expect_refused("tilewright init k.cu", "defines no __global__ function");
  expect_refused("tilewright init absent.cu", "absent.cu");
}

}  // namespace
}  // namespace tilewright::test
