// Jobs on files, under host limits that force many tiles and every kind of pass.
#include <fmt/format.h>

#include <Eigen/Core>
#include <algorithm>

#include "cli/jobs/jobs.hpp"
#include "kernels/split_inputs.hpp"
#include "support/npy_files.hpp"
#include "support/support.hpp"

namespace tilewright::test {
namespace {

class FileJobs : public EachDevice {
 protected:
  struct Done {
    std::size_t passes;
    double bytes_a_call;
  };

  static Done run(std::size_t host_limit, const std::function<void(FileJob&)>& plan) {
    FileJob job({{GetParam()}, host_limit}, scratch() / "out.npy");
    plan(job);
    EXPECT_LE(job.host_bytes(), host_limit);
    std::vector<double> shares;
    job.run([&](double share) { shares.push_back(share); });
    EXPECT_TRUE(std::ranges::is_sorted(shares) && (job.passes().empty() || shares.back() == 1));
    return {job.passes().size(), job.disk_bytes() / shares.size()};
  }

  static Done transpose(std::size_t host_limit) {
    return run(host_limit, [](FileJob& job) { plan_transpose(job, scratch() / "in.npy", false); });
  }
};
TILEWRIGHT_ON_EACH_DEVICE(FileJobs);

TEST_P(FileJobs, TransposeAnyTypeShapeAndOrder) {
  const std::vector<std::pair<std::string, int>> types = {{"'|u1'", 1},
                                                          {"'>f4'", 4},
                                                          {"'<c16'", 16},
                                                          {"'|S3'", 3},
                                                          {"[('a', '>f8'), ('b', '<i4')]", 12}};
  for (const auto& [descr, bytes] : types) {
    for (const auto& [rows, cols] : {std::pair{0, 7}, {1, 50}, {3, 9000}, {9000, 3}, {211, 307}}) {
      const HostMatrix matrix(rows, cols, bytes, 0);
      const HostMatrix turned = transpose_of(matrix);
      for (const bool fortran_order : {false, true}) {
        SCOPED_TRACE(fmt::format("{} {}x{} {}", descr, rows, cols, fortran_order));
        save_npy("in.npy", descr, fortran_order ? turned : matrix, fortran_order);
        transpose(64 * kib);
        EXPECT_EQ(load_npy("out.npy").dictionary,
                  npy_dictionary(descr, fmt::format("({}, {})", cols, rows)));
        EXPECT_TRUE(load_npy("out.npy").data == bytes_of(turned));
      }
    }
  }
}

TEST_P(FileJobs, TransposeATypeThatIsGivenByName) {
  const HostMatrix matrix(3, 4, 8, 0);
  save_npy("in.npy", "'float64'", matrix);
  transpose(64 * kib);
  EXPECT_EQ(load_npy("out.npy").dictionary, npy_dictionary("'float64'", "(4, 3)"));
  EXPECT_TRUE(load_npy("out.npy").data == bytes_of(transpose_of(matrix)));
}

TEST_P(FileJobs, AnInputThatIsSavedAgainMeanwhileGivesNoOutput) {
  save_npy("in.npy", "'<f4'", HostMatrix(3, 4, 4, 0));
  const auto plan_and_save_again = [](FileJob& job) {
    plan_transpose(job, scratch() / "in.npy", false);
    save_npy("in.npy", "'<f4'", HostMatrix(5, 5, 4, 0));
  };
  EXPECT_THAT(refusal([&] { run(64 * kib, plan_and_save_again); }),
              HasSubstr("in.npy was changed while it was read"));
  EXPECT_FALSE(std::filesystem::exists(scratch() / "out.npy"));
}

TEST_P(FileJobs, ATransposeOfFourTimesTheLimitKeepsToLongRuns) {
  const HostMatrix matrix(2100, 2003, 4, 0);
  save_npy("in.npy", "'<f4'", matrix);
  const Done done = transpose(4 * mib);  // Square tiles would be runs of 2 KiB.
  EXPECT_EQ(done.passes, 2U);
  EXPECT_GT(done.bytes_a_call, 128 * kib);
  EXPECT_TRUE(load_npy("out.npy").data == bytes_of(transpose_of(matrix)));
  EXPECT_EQ(transpose(128 * mib).passes, 1U);
}

TEST_P(FileJobs, MultiplyInEitherByteOrderAndStorageOrder) {
  std::minstd_rand random(3);
  const auto coin = [&] { return random() % 2 == 0; };
  const auto save = [&](const char* name, HostMatrix matrix, bool transposed, bool fortran_order) {
    if (transposed != fortran_order) matrix = transpose_of(matrix);
    const bool big = coin();
    for (auto at = matrix.bytes.begin(); big && at != matrix.bytes.end(); at += 8)
      std::reverse(at, at + 8);
    save_npy(name, big ? "'>f8'" : "'<f8'", matrix, fortran_order);
  };
  const std::vector<std::array<Index, 3>> shapes = {{0, 4, 4},       {5, 7, 0},     {35, 79, 19},
                                                    {210, 190, 170}, {20, 900, 30}, {900, 20, 30}};
  std::size_t most_passes = 0;
  for (int trial = 0; trial < 48; ++trial) {
    const auto [m, n, k] = shapes[trial % shapes.size()];
    HostMatrix a = whole_numbers<double>(m, k, 1);
    HostMatrix b = whole_numbers<double>(k, n, 2);
    const HostMatrix c = whole_numbers<double>(m, n, 3);
    const GemmOptions options = {trial == 3 ? 0.0 : 2.0, coin() ? 0.0 : -1.0, coin(), coin()};
    const bool fortran_c = coin();
    save("a.npy", a, options.transpose_a, coin());
    save("b.npy", b, options.transpose_b, coin());
    save("out.npy", c, false, fortran_c);
    most_passes =
        std::max(most_passes, run(coin() ? 64 * kib : 256 * kib, [&](FileJob& job) {
                                plan_gemm(job, scratch() / "a.npy", scratch() / "b.npy", options);
                              }).passes);

    const bool stays_fortran = fortran_c && options.beta != 0;
    HostMatrix expected = multiplied_into<double>(c, a, b, options.alpha, options.beta);
    if (stays_fortran) expected = transpose_of(expected);
    const SavedNpy saved = load_npy("out.npy");
    HostMatrix actual = expected;
    actual.bytes.assign(saved.data.begin(), saved.data.end());
    EXPECT_EQ(saved.dictionary,
              npy_dictionary("'<f8'", fmt::format("({}, {})", m, n), stays_fortran));
    EXPECT_TRUE(same_numbers<double>(actual, expected)) << trial;
  }
  EXPECT_GE(most_passes, 4U);
}

TEST_P(FileJobs, MultiplyHalvesWithOneRoundingAndSplitFloats) {
  const auto multiply = [&]<class Real>(Real, const char* descr, Math math, std::size_t limit) {
    HostMatrix a = whole_numbers<Real>(100, 1500, 1);
    HostMatrix b = whole_numbers<Real>(1500, 90, 2);
    save_npy("a.npy", descr, a);
    save_npy("b.npy", descr, b);
    run(limit, [&](FileJob& job) {
      plan_gemm(job, scratch() / "a.npy", scratch() / "b.npy", {.alpha = 33, .math = math});
    });
    const HostMatrix expected = multiplied_into<Real>(whole_numbers<Real>(100, 90, 3), a, b, 33, 0);
    HostMatrix actual = expected;
    const std::string saved = load_npy("out.npy").data;
    actual.bytes.assign(saved.begin(), saved.end());
    EXPECT_TRUE(same_numbers<Real>(actual, expected)) << descr;
  };
  multiply(Eigen::half{}, "'<f2'", Math::strict, 128 * kib);
  multiply(Eigen::half{}, "'<f2'", Math::strict, 64 * kib);  // No tile holds the inner side.
  multiply(0.0F, "'<f4'", Math::split, 128 * kib);
}

TEST_P(FileJobs, MultiplyInSplitArithmeticWithOneRoundingHoweverManyPanelsPass) {
  constexpr Index n = 130;
  constexpr Index k = 3000;
  for (const Index m : {1, 110}) {  // A vector has a plan of its own.
    HostMatrix a = whole_operand(true, m, k, 20);
    HostMatrix b = whole_operand(false, n, k, 20);
    HostMatrix c = whole_numbers<float>(m, n, 1);
    save_npy("a.npy", "'<f4'", a);
    save_npy("b.npy", "'<f4'", b);
    save_npy("out.npy", "'<f4'", c);
    run(64 * kib, [](FileJob& job) {
      plan_gemm(job, scratch() / "a.npy", scratch() / "b.npy", {.beta = 1, .math = Math::split});
    });
    EXPECT_TRUE(load_npy("out.npy").data == bytes_of(multiplied_into<float>(c, a, b, 1, 1))) << m;
  }
}

}  // namespace
}  // namespace tilewright::test
