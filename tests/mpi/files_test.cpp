#include "io/files.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <random>

#include "io/quantities.hpp"
#include "mpi/launcher.hpp"
#include "support/file_system.hpp"
#include "support/npy_files.hpp"

namespace tilewright::test {
namespace {

using nlohmann::json;

/// With full mantissas, so that sums in another order would differ.
void save_random(const std::string& name, Index rows, Index cols, bool fortran_order = false) {
  std::mt19937 random(rows * cols);
  std::vector<float> values(rows * cols);
  for (float& value : values) value = std::uniform_real_distribution<float>(-1, 1)(random);
  save_npy(name, npy_dictionary("'<f4'", fmt::format("({}, {})", rows, cols), fortran_order),
           {reinterpret_cast<const char*>(values.data()), 4 * values.size()});
}

/// The command writes out.npy, which starts as a copy of `old` if that is given.
json expect_same_as_one_process(const Launch& launch, const std::string& arguments,
                                const std::string& old = "") {
  SCOPED_TRACE(arguments);
  const std::string reset = old.empty() ? "rm -f out.npy; " : "cp " + old + " out.npy; ";
  json_of(reset + "tilewright " + arguments + " --json");
  const std::string expected = read_file(scratch() / "out.npy");
  json run = json_of(reset + launch(arguments + " --json"));
  EXPECT_TRUE(read_file(scratch() / "out.npy") == expected);
  EXPECT_THAT(shell("ls").out, Not(HasSubstr(".tmp")));
  return run;
}

void expect_all_busy_within(const json& run, int ranks, std::size_t limit, std::size_t host_limit) {
  EXPECT_LE(run["peak_bytes"], limit);
  EXPECT_LE(run["host_bytes"], host_limit);
  for (int rank = 0; ranks > 1 && rank < ranks; ++rank) {
    EXPECT_GT(run["ranks"].at(rank)["blocks"], 0);
    EXPECT_LE(run["ranks"].at(rank)["peak_bytes"], limit);
  }
}

class MpiFiles : public EachRankCount {};
INSTANTIATE_TEST_SUITE_P(Ranks, MpiFiles, testing::Values(1, 2, 3));

TEST_P(MpiFiles, ATransposeIsTheSameWithEveryKindOfPass) {
  const HostMatrix matrix(700, 601, 4, 0);
  save_npy("a.npy", "'<f4'", matrix);
  for (const std::size_t host_limit : {64 * kib, 1 * mib, 256 * mib}) {
    const json run = expect_same_as_one_process(
        {GetParam(), host_limit == mib},
        fmt::format("transpose a.npy out.npy --device cpu --memory-limit 64KiB "
                    "--host-memory-limit {}",
                    host_limit));
    expect_all_busy_within(run, GetParam(), 64 * kib, host_limit);
    EXPECT_TRUE(load_npy("out.npy").data == bytes_of(transpose_of(matrix)));
  }
  expect_same_as_one_process({GetParam()}, "transpose out.npy --in-place --device cpu", "a.npy");

  save_random("fortran.npy", 300, 401, true);
  save_npy("triples.npy", "'|S3'", HostMatrix(211, 307, 3, 0));
  save_random("tiny.npy", 2, 3);
  save_random("empty.npy", 0, 3);
  for (const std::string name : {"fortran", "triples", "tiny", "empty"})
    expect_same_as_one_process({GetParam()}, "transpose " + name + ".npy out.npy --device cpu");
}

TEST_P(MpiFiles, AProductIsTheSameToTheBit) {
  save_random("a.npy", 410, 350);
  save_random("b.npy", 350, 390, true);
  save_random("c.npy", 410, 390);
  save_random("tall.npy", 3000, 8);
  save_random("wide.npy", 8, 300);
  const std::string limits =
      " out.npy --device cpu --memory-limit 128KiB --host-memory-limit 256KiB";
  for (const std::string factors :
       {"a.npy b.npy", "a.npy b.npy --alpha 0.3 --beta 1.7", "a.npy b.npy --alpha 0 --beta 2",
        "a.npy a.npy --transpose-a", "tall.npy wide.npy"}) {
    const json run = expect_same_as_one_process({GetParam(), factors == "a.npy b.npy"},
                                                fmt::format("gemm {}{}", factors, limits), "c.npy");
    expect_all_busy_within(run, GetParam(), 128 * kib, 256 * kib);
  }
  expect_same_as_one_process({GetParam()}, "gemm a.npy b.npy out.npy --device cpu");
}

TEST_P(MpiFiles, AProductOfVectorsOrMixedTypesIsTheSameToTheBit) {
  save_random("a.npy", 410, 350);
  save_npy("b.npy", "'<f8'", whole_numbers<double>(350, 390, 1));
  save_npy("x.npy", npy_dictionary("'<f8'", "(350,)"), bytes_of(whole_numbers<double>(1, 350, 2)));
  for (const std::string factors : {"a.npy b.npy", "a.npy x.npy", "x.npy b.npy", "x.npy x.npy"}) {
    expect_same_as_one_process(
        {GetParam()}, "gemm " + factors + " out.npy --device cpu --host-memory-limit 256KiB");
  }
}

TEST_P(MpiFiles, AMapSaysOnceThatItNeedsAGpu) {
  save_random("a.npy", 20, 30);
  replace_file(scratch() / "f.cu", "__device__ float map(float x, long long) { return x; }");
  expect_to_fail(Launch{GetParam()}("map f.cu a.npy out.npy --device cpu"), 2,
                 "needs an NVIDIA GPU");
}

class MpiFileSafety : public Mpi {
 protected:
  void SetUp() override {
    Mpi::SetUp();
    save_random("a.npy", 700, 600);
    shell("echo old >out.npy; mkfifo .stall");
    before_ = files();
  }

  static std::string files() { return shell("cksum *").out; }
  void expect_files_as_they_were() { EXPECT_EQ(files(), before_); }

  /// Runs `action` once rank 0 has started on its shard, while rank 1 is still stalled.
  static Finished while_one_is_stalled(const std::string& action) {
    const Launch launch = {2, false, {{0, log_turns_to(".turns")}, {1, log_turns_to(".stall")}}};
    return shell(fmt::format("{} & {}; {}; wait $!", launch(transpose), wait_until("[ -s .turns ]"),
                             action));
  }

  static constexpr const char* transpose = "transpose a.npy out.npy --device cpu";

 private:
  std::string before_;
};

TEST_F(MpiFileSafety, TheOutputAppearsOnlyWhenEveryRankIsDone) {
  const Finished run = while_one_is_stalled("sleep 0.5; cp out.npy seen; exec 3<>.stall");
  EXPECT_EQ(run.status, 0);
  EXPECT_EQ(read_file(scratch() / "seen"), "old\n");
  EXPECT_EQ(load_npy("out.npy").dictionary, npy_dictionary("'<f4'", "(600, 700)"));
}

TEST_F(MpiFileSafety, TheDraftAndTheOutputHaveTheOldOutputsAttributes) {
  shell("chmod 640 out.npy");
  set_acl(scratch(), "default", alice);
  const std::string before = attributes_of(scratch() / "out.npy");
  const Finished run = while_one_is_stalled("ls -l *.tmp; exec 3<>.stall");
  EXPECT_THAT(run.out, testing::ContainsRegex("^-rw-r-----[ .]"));
  EXPECT_EQ(attributes_of(scratch() / "out.npy"), before);
}

TEST_F(Mpi, ScratchCopiesOfTheInputsArePrivate) {
  save_random("a.npy", 700, 600);
  shell("mkfifo .stall");
  const Launch launch = {2, false, {{0, log_turns_to(".turns")}, {1, log_turns_to(".stall")}}};
  const Finished run = shell(fmt::format(
      "umask 022; {} >/dev/null & {}; stat -c %a *.tmp | sort; exec 3<>.stall; wait $!",
      launch("gemm a.npy a.npy c.npy --transpose-b --device cpu --host-memory-limit 1MiB"),
      wait_until("[ -s .turns ]")));
  EXPECT_THAT(run.out, testing::MatchesRegex("(600\n)+644\n"));
}

TEST_F(Mpi, JobsAtOnceAllAddToOneMatrix) {
  save_random("a.npy", 410, 410);
  const std::string job = "gemm a.npy a.npy c.npy --beta 1 --device cpu --host-memory-limit 256KiB";
  shell(fmt::format("cp a.npy c.npy; for i in 1 2 3; do tilewright {}; done; mv c.npy in_turn.npy",
                    job));
  // Open MPI's jobs may collide as they create their common folder in TMPDIR.
  shell(
      fmt::format("cp a.npy c.npy; for i in 1 2 3; do mkdir $i; (export TMPDIR=$PWD/$i; {}) & "
                  "done; wait",
                  Launch{}(job)));
  EXPECT_TRUE(read_file(scratch() / "c.npy") == read_file(scratch() / "in_turn.npy"));
}

TEST_F(Mpi, TasksOfAnotherMpisLauncherDoNotEachRunTheJob) {
  expect_to_fail("PMI_SIZE=4 tilewright-mpi list", 2, "4 tasks.*use the mpirun of");
}

TEST_F(MpiFileSafety, AKillOfAnyRankOrOfTheJobLeavesNoDraft) {
  for (const std::string victim : {"-9 $(cat .pid.0)", "-9 $(cat .pid.1)", "$!"}) {
    SCOPED_TRACE(victim);
    shell("rm -f .turns");
    const Finished run = while_one_is_stalled("ls; kill " + victim);
    EXPECT_THAT(run.out, HasSubstr(".tmp"));
    EXPECT_THAT(run.status, testing::AllOf(testing::Ne(0), testing::Ne(124)));
    // `timeout` passes its signal on twice, and then mpirun leaves before its ranks have.
    if (victim == "$!") shell(wait_until("! ls *.tmp >/dev/null"));
    expect_files_as_they_were();
  }
}

TEST_F(MpiFileSafety, AKillOfTheLauncherLeavesNoDraft) {
  const Finished run =
      while_one_is_stalled("ls; kill -9 $(cut -d' ' -f4 /proc/$(cat .pid.0)/stat); " +
                           wait_until("! ls *.tmp >/dev/null"));
  EXPECT_THAT(run.out, HasSubstr(".tmp"));
  expect_files_as_they_were();
}

TEST_F(MpiFileSafety, ARankThatCannotWriteEndsTheJobWithItsCause) {
  for (const int rank : {0, 2}) {
    expect_to_fail(Launch{3, rank == 2, {{rank, "ulimit -f 100"}}}(transpose), 1,
                   fmt::format("rank {} on .*File too large", rank));
    expect_files_as_they_were();
  }
}

TEST_F(MpiFileSafety, ARankThatSeesOtherFilesEndsTheJobWithItsCause) {
  const Launch elsewhere = {.before = {{1, "cd .elsewhere"}}};
  shell("mkdir .elsewhere");
  expect_to_fail(elsewhere(transpose), 2, "rank 1 on .*cannot read a.npy");
  save_random(".elsewhere/a.npy", 600, 700);
  expect_to_fail(elsewhere(transpose), 2, "rank 1 on .*the same shared files");
  shell("cp -p a.npy .elsewhere");
  expect_to_fail(elsewhere(transpose), 2, "rank 1 on .*the same shared files");
  expect_files_as_they_were();
}

TEST_F(Mpi, ARankWithAnotherAlphaEndsTheJob) {
  save_random("a.npy", 300, 300);
  const Launch launch = {.before = {{1, "set -- \"$@\" --alpha 2"}}};
  expect_to_fail(launch("gemm a.npy a.npy c.npy --device cpu"), 2, "rank 1 on .*the same flags");
  EXPECT_FALSE(std::filesystem::exists(scratch() / "c.npy"));
}

TEST_F(GpuMpi, TwoRanksWriteTheSameFilesAsOneProcess) {
  save_random("a.npy", 1100, 900);
  save_random("b.npy", 900, 1000);
  replace_file(scratch() / "f.cu", "__device__ double map(float x, long long i) { return x + i; }");
  for (const std::string job : {"transpose a.npy", "gemm a.npy b.npy", "map f.cu a.npy"}) {
    const json run = expect_same_as_one_process(
        {}, job + " out.npy --memory-limit 2MiB --host-memory-limit 3MiB");
    EXPECT_EQ(run["ranks"][1]["device"], describe_device(1 % gpu_count()).name);
    expect_all_busy_within(run, 2, 2 * mib, 3 * mib);
  }
}

}  // namespace
}  // namespace tilewright::test
