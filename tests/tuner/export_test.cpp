#include "tuner/export.hpp"

#include "io/files.hpp"
#include "support/support.hpp"

namespace tilewright::test {
namespace {

Store sample() {
  return {{"=card \"A\",\\\n?\?/ */ @ENTRIES@ é", "sm_90", "", ""},
          {{.problem = parse_problem("transpose/f32/100x200/device"),
            .config = {"padded", {{"tile", 64}}},
            .timing = {2, 1, 3, 6}},
           {.problem = parse_problem("transpose/f32/9000x9000/device"),
            .config = {"padded", {{"tile", 128}, {"threads", 32}}}},
           {.problem = parse_problem("gemm/f32/8x8x8/pinned@1MiB"),
            .config = {"@x", {}},
            .peak_bytes = 4096}}};
}

Finished compile_and_run(const Store& store, const std::string& body) {
  replace_file(scratch() / "configs.hpp", to_header(store));
  replace_file(scratch() / "use.cpp",
               "#include \"configs.hpp\"\n#include <cstdio>\nusing namespace "
               "tilewright_configs;\nint main() {" +
                   body + "}\n");
  return shell(TILEWRIGHT_HOST_COMPILER
               " -std=c++17 -Wall -Wextra -Wpedantic -Wconversion -Werror use.cpp && ./a.out");
}

TEST(Export, TheHeaderIsCxx17ThatFindsTheExactTheNearestOrTheFallback) {
  const Finished run = compile_and_run(sample(), R"(
    static_assert(find("transpose", "f32", {100, 200}).exact);
    static_assert(find("transpose", "f32", {100, 200}).get("tile", 0) == 64);
    static_assert(!find("transpose", "f32", {8000, 8000}).exact);
    static_assert(find("transpose", "f32", {8000, 8000}).get("tile", 0) == 128);
    static_assert(find("transpose", "f64", {100, 200}).get("tile", 16) == 16);
    static_assert(find("gemm", "f32", {8, 8, 8}, "pinned", 1 << 20).exact);
    static_assert(find("gemm", "f32", {8, 8, 8}, "pinned", 4095).variant == "default");
    std::fwrite(device.data(), 1, device.size(), stdout);
  )");
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_EQ(run.out, sample().device.name);
}

TEST(Export, AHeaderWithNoEntriesStillHasItsFallback) {
  const Finished run =
      compile_and_run({}, R"(static_assert(find("gemm", "f32", {1}).variant == "default");)");
  EXPECT_EQ(run.status, 0) << run.err;
}

TEST(Export, CsvQuotesItsCellsAndStartsNoFormula) {
  const std::string csv = to_csv(sample());
  EXPECT_THAT(csv, HasSubstr("\r\n\"'=card \"\"A\"\",\\\n"));
  EXPECT_THAT(csv, HasSubstr(",transpose,f32,100x200,device,,padded,tile=64,2,1,3,0,"));
  EXPECT_THAT(csv, HasSubstr(",\"threads=32,tile=128\","));
  EXPECT_THAT(csv, HasSubstr(",1048576,'@x,"));
}

}  // namespace
}  // namespace tilewright::test
