#include <nlohmann/json.hpp>

#include "io/files.hpp"
#include "io/quantities.hpp"
#include "support/support.hpp"

namespace tilewright::test {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::Not;

class Commands : public EachDeviceCommand {};
TILEWRIGHT_ON_EACH_DEVICE(Commands);

TEST_P(Commands, WhatTuneStoresIsWhatBestFindsFromAnotherFolder) {
  const std::string problem = " transpose --shape 300X200 --dtype f64";
  EXPECT_NE(json_of(tilewright("best --json" + problem))["match"], "exact");
  const json tuned = json_of(tilewright("tune --json --max-evals 3" + problem));
  EXPECT_EQ(tuned["evaluations"], 3);
  EXPECT_GT(tuned["space_size"], 3);
  EXPECT_GT(tuned["best"]["time_ms"], 0);

  const json found = json_of("cd / && " + tilewright("best --json" + problem));
  EXPECT_EQ(found["match"], "exact");
  EXPECT_EQ(found["stale"], false);
  EXPECT_EQ(found["config"], tuned["best"]["config"]);
  EXPECT_EQ(json_of(tilewright("tune --json --max-evals 3" + problem))["reused"], 3);
}

TEST_P(Commands, EachLimitGetsAnEntryWithinIt) {
  const Finished run = shell(
      tilewright("tune transpose --shape 700 --memory-limit 64k,1MiB --streams 1,2 --out mine"));
  EXPECT_THAT(run.out, AllOf(HasSubstr("Winners"), HasSubstr("% of link"), HasSubstr("streams=2"),
                             HasSubstr("0 failed"), HasSubstr("bottleneck: "),
                             HasSubstr("smallest limit within 5%")));
  EXPECT_THAT(run.err, AllOf(testing::ContainsRegex(R"(\[[0-9]+/[0-9]+\] transpose)"),
                             Not(HasSubstr("no winner")), Not(HasSubstr("\r"))));
  const json entries = json_of("tilewright export mine")["entries"];
  ASSERT_EQ(entries.size(), 2U);
  EXPECT_EQ(entries[0]["memory_limit"], 65536);
  for (const json& entry : entries) EXPECT_LE(entry["peak_bytes"], entry["memory_limit"]);
  EXPECT_FALSE(std::filesystem::exists(scratch() / "store"));
  EXPECT_EQ(json_of(tilewright(
                "best transpose --shape 700 --memory-limit 1m --configs mine --json"))["match"],
            "exact");
}

TEST_P(Commands, ProfileRunsWhatItIsGivenAndStoresNothing) {
  const std::string variant = GetParam() == cpu_device ? "cpu-naive" : "naive";
  const json ran =
      json_of(tilewright("profile transpose --shape 99 --json --set tile=8 --variant " + variant));
  EXPECT_EQ(ran["variant"], variant);
  EXPECT_EQ(ran["config"]["tile"], 8);
  EXPECT_FALSE(std::filesystem::exists(scratch() / "store"));
}

TEST_P(Commands, ProfilersSeeRangesInOurDomainAndNamedStreams) {
  const std::string hook =
      "NVTX_INJECTION64_PATH=$(dirname \"$(command -v tilewright)\")/libnvtx-recorder.so ";
  const std::string problem =
      " transpose --shape 64x128 --memory-limit 1MiB --set chunk=64,streams=2";
  const std::string step =
      "tilewright/profile/upload\ntilewright/profile/compute\ntilewright/profile/download\n";
  const Finished profiled =
      shell(hook + tilewright("profile" + problem) + " 2>log; grep ^tilewright/ log");
  EXPECT_THAT(profiled.out, testing::EndsWith("tilewright/profile\n" + step + step));
  EXPECT_THAT(read_file(scratch() / "log"), AllOf(HasSubstr("named tilewright stream 0"),
                                                  HasSubstr("named tilewright stream 1")));

  EXPECT_THAT(shell(hook + tilewright("tune" + problem)).err,
              testing::ContainsRegex(
                  "tilewright/transpose/f32/64x128/pinned@1MiB [a-z-]+ chunk=64[^/]*/upload"));
}

TEST(CommandLine, BadInputGetsOneLineWithTheCauseAndTheCure) {
  for (const auto& [arguments, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "try `tune`"},
           {"frobnicate", "--help"},
           {"tune --fast", "--fast"},
           {"tune fft", "use transpose, transpose-inplace, gemm, map"},
           {"tune gemm --arg 1", "for map alone"},
           {"tune map --device cpu", "needs an NVIDIA GPU"},
           {"tune --shape 64", "no operation was named"},
           {"tune transpose --device cpu --variant fast", "use cpu-naive, cpu-blocked"},
           {"tune transpose --shape 12x", "20000x300"},
           {"tune transpose --shape '1\n2'", "not a shape"},
           {"tune transpose --shape 0x5", "1 or more"},
           {"tune transpose --shape 9999999999x9999999999", "2^48"},
           {"tune gemm --shape 4x4", "MxNxK"},
           {"tune gemm --dtype u8", "use f32, f64"},
           {"tune transpose-inplace --shape 4x5 --data pinned", "square"},
           {"tune transpose --data pageable --memory-limit 100",
            "the least that would work is 512B"},
           {"tune transpose --memory-limit lots", "256MiB"},
           {"tune transpose --set tile=0", "tilewright list"},
           {"tune transpose --set size=4", "no parameter 'size'"},
           {"tune transpose --streams 32", "from 1 to 16"},
           {"tune transpose --max-evals 0", "1 or more"},
           {"tune transpose --strategy lucky", "exhaustive"},
           {"tune transpose --data disk", "pageable"},
           {"tune --device 99", "no GPU 99"},
           {"tune --device gpu", "tilewright devices"},
           {"best transpose --configs absent.json", "absent.json"},
           {"profile transpose --set tile=32,64", "one configuration"},
           {"export", "tilewright tune"},
           {"tune transpose --cache hot", "cold or warm"},
           {"tune --replay absent.json", "absent.json"},
           {"tune absent.json", "absent.json"},
           {"export --format xml", "json, header, csv or t4"}}) {
    expect_refused("tilewright " + arguments, cause);
  }
  expect_refused("CUDA_VISIBLE_DEVICES= tilewright tune --device 0", "use --device cpu");
  EXPECT_FALSE(std::filesystem::exists(scratch() / "store"));
}

TEST(CommandLine, ADamagedBestJsonIsNamedAndLeftAsItIs) {
  replace_file(scratch() / "mine/best.json", "{\"schema_version\": 1, \"entr");
  for (const std::string arguments :
       {"tune transpose --shape 8 --out mine", "best gemm --configs mine", "export mine"}) {
    expect_refused("tilewright " + arguments, "mine/best.json is damaged");
  }
  EXPECT_EQ(read_file(scratch() / "mine/best.json"), "{\"schema_version\": 1, \"entr");
}

TEST(CommandLine, ExportWritesEachFormatButNeverOverItsSource) {
  shell("tilewright tune gemm --shape 16 --device cpu --max-evals 1 --out mine");
  EXPECT_THAT(shell("tilewright export mine --format csv -o a/b.csv && cat a/b.csv").out,
              HasSubstr(",gemm,f32,16x16x16,"));
  EXPECT_THAT(shell("tilewright export mine/best.json --format header").out,
              HasSubstr("{16, 16, 16}"));
  expect_refused("tilewright export mine --format csv -o mine/best.json", "another name");
  EXPECT_EQ(shell("tilewright export mine >/dev/full").status, 1);

  shell("tilewright tune gemm --shape 8 --device cpu --max-evals 1 --out other");
  expect_refused("tilewright export mine -o other/best.json", "results that this export lacks");
  EXPECT_EQ(
      shell("tilewright export mine -o best.json && tilewright export mine -o best.json").status,
      0);
}

TEST(CommandLine, AProblemThatDoesNotFitFailsAtOnceWithACure) {
  const Finished run = shell("tilewright tune transpose --shape 900000");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.err, HasSubstr("use a smaller --shape"));
}

TEST(CommandLine, ADryRunCountsTheSpaceAndWritesNothing) {
  const json run = json_of(
      "tilewright tune transpose --device cpu --shape 900000 --set tile=8,16,32 --dry-run --json");
  EXPECT_EQ(run["space_size"], 6);
  EXPECT_EQ(run["evaluations"], 0);
  EXPECT_FALSE(std::filesystem::exists(scratch() / "store"));
}

TEST(CommandLine, ADryRunSetsThePlanBesideWhatAResidentRunNeedsAndTheLowerBound) {
  const std::string command = "tilewright tune gemm --shape 32768 --memory-limit 256MiB --dry-run";
  const json plan = json_of(command + " --json")["problems"][0]["default"];
  EXPECT_EQ(plan["resident_bytes"], 12 * gib);
  EXPECT_LE(plan["peak_bytes"], 256 * mib);
  EXPECT_EQ(plan["least_link_bytes"], 32 * gib - 512 * mib + 4 * gib);  // 2mnk/sqrt(S) - 2S, and C.
  EXPECT_GT(plan["link_bytes"], plan["least_link_bytes"]);
  EXPECT_LT(plan["link_bytes"], 1.5 * plan["least_link_bytes"].get<double>());
  EXPECT_THAT(shell(command).out,
              AllOf(HasSubstr("C stays"), HasSubstr(" free of "), HasSubstr("lower bound")));
}

TEST(CommandLine, ADryRunHasNoPlanForResidentDataThatDoesNotFit) {
  const std::string command = "tilewright tune transpose --device cpu --dry-run --shape ";
  EXPECT_THAT(shell(command + "900000").out, HasSubstr("none, as the data does not fit"));
  EXPECT_THAT(shell(command + "900").out, HasSubstr("one run"));
}

TEST(CommandLine, WithoutAGpuItSaysThatTheCpuRan) {
  EXPECT_THAT(shell("CUDA_VISIBLE_DEVICES= tilewright tune gemm --shape 8 --max-evals 1").out,
              HasSubstr("because no GPU was found"));
  EXPECT_EQ(json_of("CUDA_VISIBLE_DEVICES= tilewright export")["device"]["architecture"], "cpu");
}

TEST(CommandLine, ATerminalGetsAProgressBar) {
  const Finished run = shell(
      "script -qec 'tilewright tune gemm --shape 8 --device cpu --max-evals 2' /dev/null "
      "</dev/null");
  EXPECT_THAT(run.out, testing::ContainsRegex(
                           R"(\|#+ +\| \[1/2\] [0-9.]+ .s, 1.00x the default, [0-9]+ s left)"));
}

TEST(CommandLine, DevicesAndListSayWhatThereIs) {
  const json devices = json_of("tilewright devices --json")["devices"];
  EXPECT_EQ(devices.size(), gpu_count() + 1U);
  for (const json& device : devices) {
    EXPECT_GT(device["free_bytes"], 0);
    EXPECT_LE(device["free_bytes"], device["total_bytes"]);
  }
  EXPECT_THAT(shell("tilewright list").out,
              AllOf(HasSubstr("coalesced"), HasSubstr("diagonal"), HasSubstr("tile=16,32,64")));
  EXPECT_EQ(json_of("tilewright list --json")["operations"][2]["op"], "gemm");
}

TEST(Programs, NeedNeitherTheDriverNorNvml) {
  for (const std::string program : {"tilewright", "tilewright-bench", "../lib/libtilewright.so"}) {
    EXPECT_THAT(
        shell("cd \"$(dirname \"$(command -v tilewright)\")\" && readelf -d " + program).out,
        AllOf(HasSubstr("libnvrtc"), Not(HasSubstr("libcuda.so")), Not(HasSubstr("libnvidia-ml"))));
  }
}

TEST(Examples, ReportAnExactMatchAfterTheTuneCommandInTheirHeading) {
  for (const std::string example : {"transpose", "transpose_inplace", "gemm"}) {
    const std::string heading =
        split(read_file(TILEWRIGHT_SOURCE_DIR "/examples/" + example + ".cpp"), '\n').at(2);
    ASSERT_EQ(shell(heading.substr(2) + " --max-evals 2").status, 0) << heading;
    const Finished run = shell("cd / && example-" + example);
    EXPECT_EQ(run.status, 0) << run.err;
    EXPECT_THAT(run.out, HasSubstr("match: exact"));
  }
  EXPECT_EQ(shell("example-solve").status, 0);
  EXPECT_THAT(shell("example-exported-header").out, HasSubstr("(exact)"));
}

class GpuExamples : public Gpu {};

TEST_F(GpuExamples, DeviceMemoryOnTheProgramsOwnStream) {
  const Finished run = shell("example-device-memory");
  EXPECT_EQ(run.status, 0) << run.err;
}

TEST_F(GpuExamples, MapsAStructToAFloat) {
  const Finished run = shell("example-map");
  EXPECT_EQ(run.status, 0) << run.err;
}

}  // namespace
}  // namespace tilewright::test
