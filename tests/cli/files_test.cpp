#include "io/files.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "io/quantities.hpp"
#include "support/npy_files.hpp"
#include "support/support.hpp"

namespace tilewright::test {
namespace {

using nlohmann::json;
using testing::AllOf;

class FileCommands : public EachDeviceCommand {};
TILEWRIGHT_ON_EACH_DEVICE(FileCommands);

TEST_P(FileCommands, ReportTheDeviceThePeakTheTimeAndTheBottleneck) {
  HostMatrix a = whole_numbers<float>(300, 200, 1);
  save_npy("a.npy", "'<f4'", a);
  for (const std::string command : {"transpose a.npy b.npy", "gemm a.npy b.npy c.npy --alpha 3"}) {
    const json run = json_of(tilewright(command + " --memory-limit 64KiB --json"));
    EXPECT_EQ(run["device"], describe_device(GetParam()).name);
    EXPECT_LE(run["peak_bytes"], 65536);
    EXPECT_GT(run["seconds"], 0);
    EXPECT_THAT(run["bottleneck"].get<std::string>(),
                testing::AnyOf("upload", "compute", "download", "disk read", "disk write"));
  }
  HostMatrix b = transpose_of(a);
  HostMatrix c(300, 300, 4, 0);
  const std::string product = load_npy("c.npy").data;
  c.bytes.assign(product.begin(), product.end());
  EXPECT_TRUE(same_numbers<float>(c, multiplied_into<float>(c, a, b, 3, 0)));
}

TEST_P(FileCommands, TwelveSmallJobsAtOnceEachTakeLittleMemory) {
  const HostMatrix matrix(100, 90, 4, 0);
  save_npy("a.npy", "'<f4'", matrix);
  shell("for i in $(seq 12); do " + tilewright("transpose a.npy $i.npy --json") +
        " >$i.json & done; wait");
  for (int i = 1; i <= 12; ++i) {
    EXPECT_LT(json::parse(read_file(scratch() / fmt::format("{}.json", i)))["peak_bytes"],
              256 * kib);
    EXPECT_TRUE(load_npy(fmt::format("{}.npy", i)).data == bytes_of(transpose_of(matrix)));
  }
}

TEST_P(FileCommands, HostMemoryStaysWithinItsLimitOnAFileFourTimesThat) {
  const auto peak_bytes = [](Index side) {
    save_npy("a.npy", npy_dictionary("'<f8'", fmt::format("({0}, {0})", side)),
             std::string(8 * side * side, 1));
    const std::string command = tilewright("transpose a.npy b.npy --host-memory-limit 64MiB");
    return kib * std::stoul(shell("tilewright-tests peak-kib-of '" + command + " >&2'").out);
  };
  peak_bytes(8);  // Compiling takes memory too.
  const std::size_t program = peak_bytes(8);
  EXPECT_LT(peak_bytes(5800), program + 64 * mib + 16 * mib);
}

TEST_P(FileCommands, ADryRunExplainsAndWritesNothing) {
  save_npy("a.npy", npy_dictionary("'<f4'", "(1000, 2000)"), std::string(8'000'000, 0));
  const std::string command =
      tilewright("transpose a.npy b.npy --memory-limit 1MiB --host-memory-limit 2MiB --dry-run");
  const json plan = json_of(command + " --json");
  EXPECT_EQ(plan["resident_bytes"], 16'000'000);
  EXPECT_EQ(plan["least_link_bytes"], 16'000'000);
  EXPECT_LE(plan["peak_bytes"], mib);
  EXPECT_LE(plan["host_bytes"], 2 * mib);
  EXPECT_THAT(shell(command).out,
              AllOf(HasSubstr("tiles of"), HasSubstr("lower bound"), HasSubstr("free of")));
  EXPECT_FALSE(std::filesystem::exists(scratch() / "b.npy"));
}

TEST(FileSafety, AFailureLeavesEveryFileAsItWas) {
  save_npy("a.npy", "'<f4'", whole_numbers<float>(300, 200, 1));
  save_npy("ints.npy", "'<i4'", whole_numbers<float>(200, 200, 1));
  save_npy("cube.npy", npy_dictionary("'|u1'", "(2, 2, 2)"), "12345678");
  shell(
      "head -c 5000 a.npy >short.npy; echo 1,2 >text.npy; ln -s a.npy link.npy; echo old >out.npy");
  const std::string before = shell("cksum *").out;
  for (const auto& [arguments, cause] :
       {std::pair{"transpose short.npy out.npy", "cut short"},
        {"transpose short.npy --in-place", "cut short"},
        {"transpose text.npy out.npy", "cannot read text.npy"},
        {"transpose absent.npy out.npy", "absent.npy"},
        {"transpose cube.npy out.npy --axes 0,1", "each of its 3 axes"},
        {"transpose a.npy a.npy", "--in-place"},
        {"transpose a.npy link.npy", "also an input"},
        {"transpose a.npy", "IN.npy OUT.npy"},
        {"transpose a.npy out.npy --in-place", "IN.npy OUT.npy"},
        {"transpose a.npy .", "regular file"},
        {"transpose a.npy out.npy --host-memory-limit 1k", "no job runs in under 64KiB"},
        {"transpose a.npy out.npy --device cpu --memory-limit 100", "the least that would work"},
        {"gemm a.npy a.npy out.npy", "inner sides"},
        {"gemm a.npy ints.npy out.npy", "float32 or float64"},
        {"gemm a.npy a.npy out.npy --transpose-b --math fast", "strict or split"},
        {"gemm a.npy a.npy a.npy --transpose-b", "also an input"},
        {"gemm a.npy a.npy new.npy --transpose-b --beta 1", "cannot read new.npy"},
        {"gemm a.npy a.npy out.npy --transpose-b --alpha 1,5", "not a number"}}) {
    expect_refused(std::string("tilewright ") + arguments, cause);
  }
  const Finished full = shell("ulimit -f 100; tilewright transpose a.npy out.npy --device cpu");
  EXPECT_EQ(full.status, 1);
  EXPECT_THAT(full.err, HasSubstr("to out.npy: File too large"));
  EXPECT_EQ(shell("cksum *").out, before);
}

TEST(FileSafety, AKillAtAnyMomentLeavesTheOldMatrixOrTheNew) {
  const HostMatrix matrix(1500, 2000, 4, 0);
  const std::string turned = bytes_of(transpose_of(matrix));
  int killed = 0;
  for (double delay = 0.001;; delay *= 1.4) {
    save_npy("a.npy", "'<f4'", matrix);
    const int status = shell(fmt::format("timeout -s KILL {} tilewright transpose a.npy --in-place "
                                         "--device cpu --host-memory-limit 1MiB",
                                         delay))
                           .status;
    const SavedNpy now = load_npy("a.npy");
    const bool is_new =
        now.dictionary == npy_dictionary("'<f4'", "(2000, 1500)") && now.data == turned;
    if (status != 137) {
      EXPECT_TRUE(status == 0 && is_new);
      break;
    }
    ++killed;
    ASSERT_TRUE(is_new || (now.dictionary == npy_dictionary("'<f4'", "(1500, 2000)") &&
                           now.data == bytes_of(matrix)));
  }
  EXPECT_GT(killed, 0);
  EXPECT_THAT(shell("tilewright transpose --help").out, HasSubstr("disk space"));
}

TEST(FileProgress, ATerminalGetsABar) {
  save_npy("a.npy", "'<f4'", whole_numbers<float>(300, 200, 1));
  EXPECT_THAT(
      shell("script -qec 'tilewright transpose a.npy b.npy --device cpu' /dev/null </dev/null").out,
      HasSubstr("|############            | 50% of b.npy"));
}

}  // namespace
}  // namespace tilewright::test
