#include "cli/export/export.hpp"

#include <fmt/format.h>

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

Entry users(const std::string& name, const Shape& size, const LaunchFormula& formula) {
  const Config config = {name, {{"B", 64}, {"T", "float"}}};
  return {
      .problem = {name, "user", size},
      .config = config,
      .dimensions = Dimensions{{1, 1, 1}, {64, 1, 1}},
      .kernel =
          KernelRecord{.name = name, .file = "k.cu", .default_config = config, .formula = formula},
      .ragged = true};
}

Finished compile_and_run(const Store& store, const std::string& body,
                         const Staleness& is_stale = {}) {
  replace_file(scratch() / "configs.hpp", to_header({store}, is_stale));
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

TEST(Export, AFreshEntryBeatsAStaleOneOfEqualMatch) {
  const Finished run = compile_and_run(
      sample(), R"(
    static_assert(find("transpose", "f32", {100, 200}).stale);
    static_assert(find("transpose", "f32", {100, 201}).get("tile", 0) == 128);
  )",
      [](const Entry& entry, const StoredDevice&) { return entry.problem.shape[0] == 100; });
  EXPECT_EQ(run.status, 0) << run.err;
}

TEST(Export, TheGridIsForTheSizeThatWasAsked) {
  // The values are Python's, for ProblemSize = [1000, 37], B = 64 and T = 'float'.
  const std::vector<std::pair<std::string, int>> cases = {
      {"math.ceil(ProblemSize[0] / B)", 16},
      {"(ProblemSize[0] + B - 1) // B * ProblemSize[-1]", 592},
      {"-ProblemSize[0] // 7 % 10 + (ProblemSize[1] >> 2 << 1 | 1)", 26},
      {"min(max(ProblemSize), 132 * max(B)) if T == 'float' else 1", 1000},
      {"2 ** math.ceil(math.log2(ProblemSize[0])) + int(math.sqrt(ProblemSize[1] - 1))", 1030},
      {"math.ceil(math.log2(ProblemSize[0] + 24)) + round(ProblemSize[1] / 2) + abs(1 - "
       "len(ProblemSize))",
       29},
      {"(ProblemSize[1] in [36, 37] and 5) + (ProblemSize[0] % 8 or 7) + (1 < ProblemSize[1] < 9)",
       12},
      {"math.ceil(ProblemSize[0] ** 0.5) + sum([i for i in range(4)])", 38}};
  Store store;
  std::string body;
  for (const auto& [grid, blocks] : cases) {
    const std::string name = "k" + std::to_string(store.entries.size());
    store.entries.push_back(users(name, {8, 8},
                                  {{grid, "1", "1"},
                                   {"B", "1", "1"},
                                   "4 * ProblemSize[1]",
                                   {"ProblemSize[0] >= B"},
                                   {{"B", {64, 128}}}}));
    body += fmt::format("static_assert(find(\"{}\", \"user\", {{1000, 37}}).grid[0] == {});\n",
                        name, blocks);
  }
  store.entries.push_back(users("code", {8}, {{"1); evil(", "1", "1"}, {"B", "1", "1"}, "0"}));
  const Finished run = compile_and_run(store, body + R"(
    static_assert(find("k0", "user", {1000, 37}).shared_bytes == 148);
    static_assert(find("k0", "user", {63, 37}).grid[0] == 0);
    static_assert(find("k0", "user", {1000}).grid[0] == 0);
    static_assert(find("code", "user", {8}).exact && find("code", "user", {16}).grid[0] == 0);)");
  EXPECT_EQ(run.status, 0) << run.err;
}

TEST(Export, NvccUnrollsByAParameterAsItWasTuned) {
  Entry entry = users("k", {8}, {});
  entry.config.values = {{"y1", 4}, {"UNROLL", 4}, {"loop_unroll_factor_i", 2}};
  replace_file(scratch() / "configs.hpp", to_header({{{}, {entry}}}));
  replace_file(scratch() / "use.cu", R"(
    #define TILEWRIGHT_USE_k_8
    #include "configs.hpp"
    #if UNROLL != 4 || defined(loop_unroll_factor_i)
    #error
    #endif
    __global__ void k(int n, float* out) {
    #pragma unroll UNROLL
      for (int i = 0; i < n; ++i) out[i] += y1;
    #pragma unroll loop_unroll_factor_i
      for (int i = 0; i < n; ++i) out[i] *= i;
    }
    static_assert(tilewright_configs::find("k", "user", {8}).exact);)");
  const Finished run = shell(
      TILEWRIGHT_NVCC " -ccbin " TILEWRIGHT_HOST_COMPILER
                      " -std=c++17 -Werror all-warnings -Wno-deprecated-gpu-targets -c use.cu");
  EXPECT_EQ(run.status, 0) << run.err;
}

TEST(Export, OneProgramMayHoldSeveralGpusInOneHeaderOrInTwo) {
  for (const auto& [name, tile] : {std::pair{"A 1", 16}, {"B 2", 32}}) {
    Entry own = users("k", {8}, {});
    own.config.values["B"] = 2 * tile;
    const Entry built_in = {parse_problem("transpose/f32/8x8/device"),
                            {"padded", {{"tile", tile}}}};
    replace_file(scratch() / "all" / name / "best.json",
                 to_json_text({{name, "", "", ""}, {built_in, own}}));
  }
  replace_file(scratch() / "one.cpp", R"(
    #define TILEWRIGHT_ON_b_2
    #define TILEWRIGHT_USE_k_8
    #include "both.hpp"
    using namespace tilewright_configs;
    static_assert(B == 64 && device == "B 2" && find("k", "user", {8}).get("B", 0) == 64);
    static_assert(find_on("A 1", "transpose", "f32", {8, 8}).get("tile", 0) == 16);
    static_assert(find("transpose", "f32", {8, 8}).get("tile", 0) == 32);
    static_assert(!find_on("C 3", "transpose", "f32", {8, 8}).exact);)");
  replace_file(scratch() / "two.cpp", R"(
    #include "a.hpp"
    #include "b.hpp"
    static_assert(tilewright_configs::on_a_1::find("transpose", "f32", {8, 8}).get("tile", 0) == 16);
    static_assert(tilewright_configs::on_b_2::find("transpose", "f32", {8, 8}).get("tile", 0) == 32);
    int main() {})");
  const Finished run = shell(
      "e() { tilewright export --format header \"$@\"; }; e all/A* -o a.hpp && e all/B* -o b.hpp "
      "&& "
      "e all/A* all/B* -o both.hpp && e all | cmp - both.hpp && " TILEWRIGHT_HOST_COMPILER
      " -std=c++17 -Wall -Werror one.cpp two.cpp");
  EXPECT_EQ(run.status, 0) << run.err;
  expect_refused("tilewright export all", "only a header holds several devices");
}

TEST(Export, KernelsOfOneNameAreToldApartByTheirFilesOrElseRefused) {
  Store store = {{}, {users("k", {8}, {}), users("k", {8}, {})}};
  store.entries[1].source_hash = "other";
  EXPECT_THAT(refusal([&] { to_header({store}); }), HasSubstr("name the T1 file"));
  store.entries[1].kernel->file = "b.cu";
  const Finished run = compile_and_run(store, R"(
    static_assert(find("b.cu:k", "user", {8}).exact && find("k", "user", {8}).grid[0] == 0);)");
  EXPECT_EQ(run.status, 0) << run.err;
}

TEST(Export, AHeaderHoldsOnlyKernelsAndOnlyOneObjective) {
  Store store = {sample().device, {sample().entries.at(0), sample().entries.at(0)}};
  store.entries[1].problem.objective = Objective::energy;
  store.entries[1].config.variant = "frugal_variant";
  store.entries[1].metrics[metric::energy] = 0.25;
  store.entries.push_back({.problem = {"some_callable", "user", {1}}, .config = {"some_callable"}});
  EXPECT_THAT(to_header({store}),
              testing::Not(testing::ContainsRegex("frugal_variant|some_callable")));
  EXPECT_THAT(to_header({store}, {}, Objective::energy), HasSubstr("frugal_variant"));
  EXPECT_THAT(to_csv(store),
              testing::AllOf(HasSubstr(",time,\r\n"), HasSubstr(",energy,0.25\r\n")));
  store.entries.resize(1);
  EXPECT_THAT(refusal([&] { to_header({store}, {}, Objective::energy); }),
              HasSubstr("no winners for energy"));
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
