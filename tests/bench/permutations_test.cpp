#include <numeric>
#include <set>

#include "io/files.hpp"
#include "io/quantities.hpp"
#include "runtime/core/element_type.hpp"
#include "runtime/core/problem.hpp"
#include "support/support.hpp"

namespace tilewright::test {
namespace {

constexpr const char* list = "tilewright-bench --benchmark_list_tests --benchmark_filter=/tuned ";

TEST(BenchPermutations, ASeedGivesThirtyLargeOnesOfEverySize) {
  const std::string names = shell(list + std::string("--random-permutes 7")).out;
  EXPECT_EQ(names, shell(list + std::string("--random-permutes 7")).out);
  EXPECT_NE(names, shell(list + std::string("--random-permutes 8")).out);
  std::multiset<int> sizes;
  for (const std::string& name : split(names, '\n')) {
    if (name.empty()) continue;
    const Problem problem = parse_problem(name.substr(0, name.find("/tuned")));
    const int bytes = *sizes.insert(element_bytes(problem.dtype));
    EXPECT_GE(
        std::accumulate(problem.shape.begin(), problem.shape.end(), 1.0 * bytes, std::multiplies()),
        100e6);
    EXPECT_THAT(problem.shape.size(), testing::AllOf(testing::Ge(3U), testing::Le(6U)));
    EXPECT_FALSE(std::ranges::is_sorted(problem.axes));
  }
  for (const int bytes : {1, 2, 4, 8, 16}) EXPECT_EQ(sizes.count(bytes), 6U);
}

TEST(BenchPermutations, ATableIsReadAsASpreadsheetSavesIt) {
  for (const char* text :
       {"shape\taxes\n4x5x6\t2,0,1\n", "4x5x6\t2,0,1",
        "\xEF\xBB\xBF\"Axes\"\tShape\tdtype\r\n\t\t\r\n\"2, 0, 1\"\t4x5x6 \tf32\r\n"}) {
    replace_file(scratch() / "my table.tsv", text);
    EXPECT_THAT(shell(list + std::string("--permutations 'my table.tsv'")).out,
                testing::MatchesRegex("permute/f32/4x5x6:2,0,1/device/tuned[^\n]*\n"));
  }
  replace_file(scratch() / "bad.tsv", "shape\taxes\n4x5x6\t2,0,0\n");
  expect_refused("tilewright-bench --permutations bad.tsv", "bad.tsv, line 2: the axes 2,0,0");
}

TEST(BenchPermutations, TheLibraryCallIsCheckedAndComparedWithACopy) {
  replace_file(scratch() / "table.tsv", "20x30x40\t2,1,0\n9x8x7x6\t1,3,0,2\tu8\n");
  const Finished run =
      shell("tilewright-bench --device cpu --permutations table.tsv --benchmark_min_time 0");
  EXPECT_EQ(run.status, 0) << run.out << run.err;
  EXPECT_THAT(run.err, HasSubstr("over 2 of 2 shapes: geometric mean"));
}

}  // namespace
}  // namespace tilewright::test
