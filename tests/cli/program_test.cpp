// Tunes whole programs through the command line. Without a GPU, C programs that write the tracer's
// records stand in for CUDA programs.
#include <fmt/format.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "cli/program_cases.hpp"
#include "io/files.hpp"
#include "support/support.hpp"

namespace tilewright::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::Not;

// Any library that can be loaded will do as the tracer of a mock program.
const std::string tilewright =
    "XDG_CACHE_HOME=$PWD/cache CUDA_VISIBLE_DEVICES= "
    "TILEWRIGHT_TRACER=$(dirname \"$(command -v tilewright)\")/../lib/libtilewright.so tilewright ";
const std::string commands = " --build 'cc app.c -o app' --run ./app ";
const std::string tune = tilewright + "tune app" + commands;

/// The kernel `work` takes 120 / V microseconds, and its right result is {1, 2, 3}.
void write_program(const std::string& before_copy = "", const std::string& after_copy = "") {
  replace_file(scratch() / "app/mock.h", read_file(cases / "mock.h"));
  replace_file(scratch() / "app/app.c", fmt::format(R"(#include "mock.h"
#define V 1
int main(int argc, char** argv) {{
  int result[] = {{1, 2, 3}};
  {}
  launch("_Z5setupv", 7 * V * V * V);
  launch("_Z4workPi", 60 / V);
  launch("_Z4workPi", 60 / V);
  copy_back(result, sizeof result, "int");
  {}
  return 0;
}}
)",
                                                    before_copy, after_copy));
}

json stored_entries() { return json::parse(read_file(scratch() / "out/best.json"))["entries"]; }

TEST(Programs, TheFastestRightConfigurationWinsWithItsKernelsRecorded) {
  write_program("if (V == 4) result[2] = 4; _Static_assert(V != 5, \"five is odd\");");
  const std::string before = read_file(scratch() / "app/app.c");
  const json result =
      json_of(tune + "--set V=1,2,3,4,5,6 --where 'V < 6' --kernel work --out out --json");
  EXPECT_EQ(result["space_size"], 5);
  EXPECT_EQ(result["evaluations"], 5);
  EXPECT_EQ(result["failed"], 2);
  EXPECT_THAT(verdict(result, 4),
              HasSubstr("incorrect: in copy 1 of 1 to the host, byte 8 is 0x04"));
  EXPECT_THAT(verdict(result, 5), testing::ContainsRegex("compile_failed: app.c:5:.*five is odd"));

  const json entry = stored_entries().at(0);
  EXPECT_EQ(entry["config"]["V"], 3);
  EXPECT_DOUBLE_EQ(entry["time_ms"], 0.04);
  EXPECT_DOUBLE_EQ(entry["ceiling_ms"], 0.12);
  EXPECT_GE(entry["samples"], 3);
  EXPECT_EQ(entry["timing"], "cache-as-left");
  EXPECT_EQ(entry["reference"], "baseline's outputs");
  EXPECT_EQ(entry["kernels"], json::parse(R"([
    {"name": "setup", "launches": 1, "time_ms": 0.189, "registers": 32, "shared_bytes": 4096, "in_objective": false},
    {"name": "work", "launches": 2, "time_ms": 0.04, "registers": 32, "shared_bytes": 4096, "in_objective": true}])"));
  EXPECT_EQ(result["best"]["kernels"], entry["kernels"]);
  EXPECT_EQ(read_file(scratch() / "app/app.c"), before);
  EXPECT_EQ(shell("ls app").out, "app.c\nmock.h\n");
}

TEST(Programs, WithoutKernelAllKernelsCount) {
  write_program();
  const Finished run = shell(tune + "--set V=3,2,1");
  EXPECT_THAT(run.out, HasSubstr("Kernels of app V=2, with the cache as the program leaves it"));
  EXPECT_THAT(run.out, HasSubstr("take 127.0 us. The winner is 1.09x as fast"));
}

TEST(Programs, TheGainIsOverTheProgramAsItStandsEvenWithNoTimeForAFinal) {
  write_program("usleep(200000);");
  const json result = json_of(tune + "--set V=2 --kernel work --time-budget 1s --json");
  EXPECT_DOUBLE_EQ(result["problems"][0]["gain"], 2);
}

TEST(Programs, EachWayOfGoingWrongIsRejected) {
  write_program(R"(
    if (V == 2) { puts("2 does not divide"); return 0; }
    if (V == 3) fputs("error 1 cudaLaunchKernel CUDA_ERROR_INVALID_VALUE\n", records());
    if (V == 4) abort();
    if (V == 5) copy_back(result, 4, "int");
    fputs("error 704 cudaDeviceEnablePeerAccess expected\n", records());)",
                "if (V == 6) return 3; if (V == 7) _exit(0);");
  const json result = json_of(tune + "--set V=1,2,3,4,5,6,7 --json");
  EXPECT_EQ(result["best"]["config"]["V"], 1);
  EXPECT_EQ(verdict(result, 2),
            "failed: it launched none of the kernels, and printed: 2 does not divide");
  EXPECT_THAT(verdict(result, 3), HasSubstr("cudaLaunchKernel failed with error 1"));
  EXPECT_THAT(verdict(result, 4), testing::ContainsRegex("Aborted|status 134"));
  EXPECT_THAT(verdict(result, 5),
              HasSubstr("copied 16 bytes to the host, where the baseline copied 12"));
  EXPECT_THAT(verdict(result, 6), HasSubstr("exited with status 3"));
  EXPECT_THAT(verdict(result, 7), HasSubstr("ended before the GPU's work was recorded"));
}

TEST(Programs, AFinalistThatIsWrongOnlyInALaterRunLoses) {
  write_program(R"(char command[4096];
    sprintf(command, "echo >> '%s'; test $(wc -l < '%s') -lt 3", argv[1], argv[1]);
    if (V == 2 && system(command)) result[0] = 9;)");
  const json result = json_of(tune + "--set V=1,2 --json -- \"$PWD/run count\"");
  EXPECT_EQ(result["best"]["config"]["V"], 1);
  EXPECT_THAT(verdict(result, 2), HasSubstr("incorrect"));
}

TEST(Programs, TheBaselineIsTheProgramAsItStandsEvenIfNotListed) {
  write_program("if (V > 1) result[0] = 9;", "return 5;");
  const Finished run = shell(tune + "--set V=2,3");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, HasSubstr("2 ended as incorrect"));
}

TEST(Programs, AProgramThatEndsWithoutExitHandlersIsTimed) {
  write_program("", "_exit(0);");
  EXPECT_EQ(json_of(tune + "--set V=1,2 --json")["best"]["config"]["V"], 2);
}

TEST(Programs, ABaselineThatProvesNothingStopsTheSearch) {
  const auto expect_stop = [](const std::string& code, const std::string& cause) {
    write_program(code);
    const Finished run = shell(tune + "--set V=1,2");
    EXPECT_EQ(run.status, 2) << code;
    EXPECT_THAT(run.err, HasSubstr(cause));
  };
  expect_stop("launch(\"k\", 1); return 0;", "copies nothing back to the host");
  expect_stop("memset(result, 0, sizeof result);", "copies only zeros");
  expect_stop("long time(long*); result[0] = time(0);", "differs from itself between runs");
  expect_stop("fputs(\"output 9 8192 f32 host\\n\", records());", "managed or mapped memory");
  expect_stop("fputs(\"error 700 cudaMemcpy ILLEGAL\\n\", records());", "has a CUDA error");
  expect_stop("puts(\"no input\"); return 1;",
              "never started CUDA: it exited with status 1, and printed: no input");
  expect_stop("oops;", "does not build as it stands: app.c:5:");
  write_program();
  EXPECT_THAT(shell(tune + "--kernel nosuch").err, HasSubstr("but only setup, work"));
}

TEST(Programs, CheckExitTrustsTheProgramsOwnTestAndIsRecorded) {
  write_program("result[0] = getpid();", "return V == 3;");
  const json result = json_of(tune + "--set V=1,2,3 --kernel work --check exit --out out --json");
  EXPECT_EQ(result["best"]["config"]["V"], 2);
  EXPECT_EQ(result["problems"][0]["reference"], "exit status");
  EXPECT_EQ(stored_entries().at(0)["reference"], "exit status");

  write_program("", "return 1;");
  EXPECT_THAT(shell(tune + "--set V=1,2 --check exit").err, HasSubstr("fails its own test"));
}

TEST(Programs, ABenchmarkNeedsNoOutputsAndKeepsTheWinner) {
  write_program();
  json_of(tune + "--set V=1,2 --out out --json");
  const json result = json_of(tune + "--out out --json");
  EXPECT_EQ(result["space_size"], 1);
  EXPECT_EQ(result["best"]["kernels"].size(), 2);
  EXPECT_EQ(json_of(tilewright + "best ./app --configs out --json")["config"]["V"], 2);

  write_program("launch(\"k\", 5); return 0;");
  EXPECT_THAT(shell(tune).out, HasSubstr("5.00 us"));
}

TEST(Programs, ASecondRunResumesAndBuildsNothing) {
  write_program();
  const std::string command =
      tilewright +
      "tune app --build \"echo >> '$PWD/builds'; cc app.c -o app\" --run ./app "
      "--set V=1,2,3 --out app/out --json";
  EXPECT_EQ(json_of(command)["reused"], 0);
  const std::string builds = read_file(scratch() / "builds");
  replace_file(scratch() / "app/tuning.log", "a log is no part of the program");
  EXPECT_EQ(json_of(command)["reused"], 3);
  EXPECT_EQ(json_of(command + " --fresh")["reused"], 0);
  EXPECT_EQ(read_file(scratch() / "builds"), builds);

  write_program("result[0] = 8;");
  EXPECT_EQ(json_of(command)["reused"], 0);
}

TEST(Programs, StaleObjectsAndBuildFoldersAreNotTrusted) {
  write_program();
  replace_file(scratch() / "app/app.c", "#include \"app.h\"\n");
  replace_file(scratch() / "app/app.h",
               "#include \"mock.h\"\n#ifndef V\n#define V 1\n#endif\n"
               "int main() { launch(\"k\", 60 / V); copy_back(\"abcd\", 4, \"int\"); }\n");
  replace_file(scratch() / "app/Makefile",
               "app: app.c\n\ttest ! -e build\n\tcc -DV=1 app.c -o app\n");
  ASSERT_EQ(shell("make -C app && mkdir app/build && touch app/build/CMakeCache.txt").status, 0);
  const json result = json_of(tilewright + "tune app --build make --run ./app --set V=1,3 --json");
  EXPECT_DOUBLE_EQ(result["best"]["time_ms"], 0.02);
}

TEST(Programs, ANameThatIsOnlyUsedTakesItsFirstValueInTheBaseline) {
  write_program("result[0] = WIDTH > 8;");
  const json result = json_of(tune + "--set WIDTH=4,8,16 --json");
  EXPECT_EQ(result["failed"], 1);
  EXPECT_EQ(result["problems"][0]["failures"][0]["config"]["WIDTH"], 16);
}

TEST(Programs, ARunWritesOnlyToAFreshPrivateCopy) {
  write_program(R"(
    FILE* data = fopen("linked.txt", "r+");
    if (fgetc(data) != 'a' || !access("made.txt", F_OK) || strcmp(argv[1], "$(touch x) y")) abort();
    fputs("changed", data);
    fclose(fopen("made.txt", "w"));)");
  replace_file(scratch() / "outside.txt", "a");
  fs::create_symlink(scratch() / "outside.txt", scratch() / "app/linked.txt");
  EXPECT_EQ(json_of(tune + "--set V=1,2 --json -- '$(touch x) y'")["failed"], 0);
  EXPECT_EQ(read_file(scratch() / "outside.txt"), "a");
  EXPECT_EQ(shell("ls app; ls cache/tilewright/programs | grep run-").out,
            "app.c\nlinked.txt\nmock.h\n");
}

TEST(Programs, AValueNeverReachesAShell) {
  write_program("const char* text = TEXT;");
  const json result =
      json_of(tune + R"(--json --set "TEXT=\"\$(touch $PWD/ran)\`touch $PWD/ran\`\"" )");
  EXPECT_EQ(result["failed"], 0);
  EXPECT_FALSE(fs::exists(scratch() / "ran"));
}

/// V = 2 starts a daemon, which writes its number to the file of the first argument, and hangs.
void write_hanging_program() {
  write_program(R"(
    if (V == 2 && fork() == 0) {
      setsid();
      FILE* file = fopen(argv[1], "w");
      fprintf(file, "%d\n", getpid());
      fclose(file);
    }
    if (V == 2) sleep(100);)");
}

TEST(Programs, ATimeOutEndsAllThatTheRunStarted) {
  write_hanging_program();
  const json result = json_of(tune + "--set V=1,2 --timeout 2s --json -- $PWD/pid");
  EXPECT_THAT(verdict(result, 2), HasSubstr("timed_out"));
  EXPECT_NE(kill(std::stoi(read_file(scratch() / "pid")), 0), 0);
}

TEST(Programs, AKillOfTheTunerEndsAllThatTheRunStarted) {
  write_hanging_program();
  const Finished run = shell("env " + tune + R"(--set V=1,2 -- $PWD/pid & tuner=$!
    for i in $(seq 600); do test -s pid && break; sleep 0.1; done
    kill -9 $tuner
    left() { kill -0 $(cat pid) || ls cache/tilewright/programs | grep run-; }
    for i in $(seq 200); do left || break; sleep 0.1; done
    test -s pid && ! left)");
  EXPECT_EQ(run.status, 0) << run.err;
}

TEST(Programs, ABuildGoesOnWhenItsProcessGroupIsContinued) {
  write_program();
  const json result =
      json_of(tilewright +
              "tune app --build 'kill -CONT 0; cc app.c -o app' --run ./app --set V=1,2 --json");
  EXPECT_EQ(result["failed"], 0);
  EXPECT_EQ(result["best"]["config"]["V"], 2);
}

TEST(Programs, ThePatchAppliesTheWinner) {
  write_program();
  json_of(tune + "--set V=1,2 --out out --json");
  const Finished patch = shell(tilewright + "export out --format patch");
  EXPECT_THAT(patch.out, HasSubstr("-#define V 1\n+#define V 2\n"));
  EXPECT_EQ(
      shell("cp -r app moved && " + tilewright + "export moved out --format patch | patch -p1")
          .status,
      0);
  EXPECT_THAT(read_file(scratch() / "moved/app.c"), HasSubstr("#define V 2\n"));
  expect_refused(tilewright + "export out --format patch -o app/app.c", "would be lost");
  expect_refused(tilewright + "export out --format header", "use --format patch");

  write_program("result[0] = 8;");
  expect_refused(tilewright + "export out --format patch", "with the sources as they are now");
  EXPECT_EQ(json_of(tilewright + "best ./app --configs out --json")["match"], "default");
}

TEST(Programs, WinnersForDifferentKernelsAreKeptApart) {
  write_program();
  for (const std::string kernel : {"work", "setup"})
    json_of(fmt::format("{}--set V=1,2,3 --json --kernel {}", tune, kernel));
  EXPECT_EQ(json_of(tilewright + "best ./app --kernel work --json")["config"]["V"], 3);
  EXPECT_EQ(json_of(tilewright + "best ./app --kernel setup --json")["config"]["V"], 1);
  expect_refused(tilewright + "best ./app", "several tunings");
  EXPECT_THAT(shell(tilewright + "export store app --kernel work --format patch").out,
              HasSubstr("+#define V 3"));
}

TEST(Programs, ProfileRunsTheWinnerWithoutTheTracer) {
  write_program("printf(\"V is %d, traced %d\\n\", V, getenv(\"CUDA_INJECTION64_PATH\") != 0);");
  json_of(tune + "--set V=1,2 --json");
  EXPECT_THAT(shell(tilewright + "profile app" + commands).out, HasSubstr("V is 2, traced 0"));
  EXPECT_THAT(shell(tilewright + "profile app --set V=5" + commands).out, HasSubstr("V is 5"));
  expect_refused(tilewright + "profile ./app", "--run is missing");
}

TEST(Programs, ReportsComparisonsAndSweepFilesTakeThem) {
  write_program();
  replace_file(scratch() / "sweep.json", R"({"sweep": [
    {"op": "app", "build": "cc app.c -o app", "run": "./app", "set": {"V": [1, 2]}, "args": [3]}]})");
  EXPECT_EQ(json_of("mkdir sub && cd sub && " + tilewright +
                    "tune ../sweep.json --out ../old --json")["best"]["config"]["V"],
            2);
  write_program("launch(\"extra\", 100);");
  json_of(tilewright + "tune sweep.json --out new --json");
  EXPECT_THAT(shell(tilewright + "compare old new").err, HasSubstr("became slower"));
  EXPECT_EQ(shell(tilewright + "report new -o report.html").status, 0);
  EXPECT_THAT(read_file(scratch() / "report.html"), HasSubstr("V=2"));
  EXPECT_THAT(shell(tilewright + "export new --format csv").out, HasSubstr(",app,V=2,"));
}

TEST(Programs, RanksShareTheSearch) {
  if (!has_open_mpi()) GTEST_SKIP() << "needs Open MPI";
  write_program("if (V == 6) result[0] = 9;");
  const std::string environment = tilewright.substr(0, tilewright.rfind("tilewright "));
  const json result =
      json_of(environment + "mpirun -n 2 --bind-to none tilewright-mpi tune app" + commands +
              "--set V=1,2,3,4,5,6 --kernel work --out out --json </dev/null");
  EXPECT_EQ(result["best"]["config"]["V"], 5);
  EXPECT_THAT(read_file(scratch() / "out/journal.jsonl"), HasSubstr("\"rank\":1"));
}

TEST(Programs, BadInputIsRefusedWithItsCause) {
  write_program("int count = 3; { const int W = 1; } { const int W = 2; }");
  expect_refused(tune + "--set NOSUCH=1",
                 "NOSUCH occurs nowhere in the code of app/app.c, app/mock.h");
  expect_refused(tune + "--set W=1", "1 at app/app.c:5, 2 at app/app.c:5");
  expect_refused(tune + "--set count=1", "not as a constant");
  expect_refused(tune + "--set 'V=1 // x'", "cannot be a value of V");
  expect_refused(tune + "--set V=1 --where 'X > 1'", "--where");
  expect_refused(tune + "--set V=1 --where 'V > 1'", "meets its conditions");
  expect_refused(tune + "--kernel '('", "not a regular expression");
  expect_refused(tune + "--check nothing", "use outputs or exit");
  expect_refused(tune + "--output-type f128", "there is no --output-type");
  expect_refused(tune + "--cache cold", "as the program leaves it");
  expect_refused(tune + "--objective energy", "its kernels' time");
  expect_refused(tune + "--shape 64", "makes its own data");
  expect_refused(tilewright + "tune ./app", "say how to build and run it");
  expect_refused(tilewright + "tune app --build \"make -C $(pwd -P)/app\" --run ./app",
                 "use relative paths");
  expect_refused(tilewright + "tune app/app.c 4096", "arguments come after --");
  expect_refused(tilewright + "tune transpose --kernel x", "for a CUDA program alone");
  expect_refused("CUDACXX=/nowhere " + tilewright + "tune app/app.c", "cannot find nvcc");
  expect_refused("CUDA_VISIBLE_DEVICES= tilewright tune app" + commands, "use --compile-only");
  expect_refused("TILEWRIGHT_TRACER=none.so tilewright tune app" + commands,
                 "install cuda-cupti-dev");
}

TEST(CompileOnly, BuildsAProgramWithNvccAndLeavesItsFolderAlone) {
  replace_file(scratch() / "my src/app.cu",
               "#include <size.h>\n__global__ void k(int* x) { *x = N; }\n"
               "static_assert(N == 4, \"only four\");\nint main() {}\n");
  replace_file(scratch() / "inc/size.h", "constexpr int N = 2;\n");
  const json result = json_of(
      tilewright +
      "tune 'my src/app.cu' --nvcc-flags '-Iinc' --set N=2,4 --compile-only --arch sm_90 --json");
  EXPECT_EQ(result["space_size"], 2);
  EXPECT_EQ(result["evaluations"], 2);
  EXPECT_EQ(result["failed"], 1);
  EXPECT_GT(result["problems"][0]["compiled"][0]["registers"], 0);
  EXPECT_THAT(result["problems"][0]["failures"][0]["reason"],
              testing::ContainsRegex("^my src/app.cu.3.: error.*only four"));
  EXPECT_EQ(shell("ls inc 'my src'").out, "inc:\nsize.h\n\nmy src:\napp.cu\n");
}

TEST(CompileOnly, BuildsT1FilesAndBuiltInsWithoutAGpu) {
  const std::string flags = " --compile-only --arch sm_90 --max-evals 2 --json";
  for (const std::string what :
       {"'" TILEWRIGHT_SOURCE_DIR "/examples/saxpy.json'", "transpose --variant padded"}) {
    const json result =
        json_of(fmt::format("CUDA_VISIBLE_DEVICES= tilewright tune {}{}", what, flags));
    EXPECT_EQ(result["evaluations"], 2);
    EXPECT_GT(result["problems"][0]["compiled"][1]["registers"], 0);
  }
  expect_refused("tilewright tune transpose --arch sm_90", "for --compile-only alone");
  expect_refused("tilewright tune transpose --dry-run --arch sm_90", "for --compile-only alone");
  expect_refused("tilewright tune transpose --dry-run --compile-only", "leave out --compile-only");
  expect_refused("tilewright tune transpose --compile-only --arch hopper", "not an architecture");
}

TEST(CompileOnly, FailsIfNothingCompiles) {
  write_program("_Static_assert(V == 1, \"no\");");
  const Finished run = shell(tune + "--set V=2,3 --compile-only");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.err, HasSubstr("no configuration of app/user/1/device compiles"));
  EXPECT_THAT(run.out, Not(HasSubstr("registers")));
}

}  // namespace
}  // namespace tilewright::test
