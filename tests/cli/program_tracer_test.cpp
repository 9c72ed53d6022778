// Real CUDA programs under the CUPTI tracer. program_test.cpp covers the rest with mock programs.
#include <fmt/format.h>

#include "cli/program_cases.hpp"
#include "support/support.hpp"

namespace tilewright::test {
namespace {

using nlohmann::json;

class GpuPrograms : public Gpu {
 protected:
  static std::string tune_way(const std::string& way) {
    return fmt::format("tilewright tune '{}' --set V=1,2,3 --json -- {}",
                       (cases / "ways.cu").string(), way);
  }
};

TEST_F(GpuPrograms, EachKindOfCopyIsChecked) {
  for (const char* way : {"sync", "default", "async", "pageable", "chunks", "2d", "3d", "symbol",
                          "graph", "reals", "reset", "_exit"}) {
    const json result = json_of(tune_way(way));
    EXPECT_EQ(result["failed"], 1) << way;
    EXPECT_THAT(verdict(result, 3), HasSubstr("incorrect")) << way;
  }
}

TEST_F(GpuPrograms, CubCooperativeLaunchesAndBulkCopiesAreTimedAndChecked) {
  const json result = json_of(
      fmt::format("tilewright tune '{}' --set V=1,2,3 --json", (cases / "libraries.cu").string()));
  EXPECT_EQ(result["failed"], 1);
  EXPECT_THAT(verdict(result, 3), HasSubstr("incorrect"));
  for (const char* name : {"DeviceScan", "reverse", "through_shared_memory"})
    EXPECT_THAT(result["best"]["kernels"].dump(), HasSubstr(name));
}

TEST_F(GpuPrograms, ErrorsThatTheProgramIgnoresReject) {
  for (const char* way : {"launch", "fault"})
    EXPECT_THAT(verdict(json_of(tune_way(way)), 2), HasSubstr("failed with error")) << way;
  EXPECT_THAT(shell(tune_way("managed")).err, HasSubstr("managed or mapped memory"));
}

}  // namespace
}  // namespace tilewright::test
