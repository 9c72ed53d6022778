#include <fmt/format.h>

#include "io/files.hpp"
#include "runtime/store/store.hpp"
#include "support/support.hpp"
#include "tuner/journal.hpp"

namespace tilewright::test {
namespace {

using testing::AllOf;
using testing::Not;

const std::string shipped = TILEWRIGHT_SOURCE_DIR "/results/nvidia-h200";
const std::string hostile = "</title></svg><img src=x onerror='alert(1)'>\"&{}";

std::string report(const std::string& arguments) {
  const Finished run = shell("tilewright report " + arguments);
  EXPECT_EQ(run.status, 0) << run.err;
  return read_file(scratch() / "report.html");
}

std::string section(const std::string& page, const std::string& id) {
  const std::size_t start = page.find("<section id=\"" + id);
  return page.substr(start, page.find("</section>", start) - start);
}

void save(const Entry& winner) {
  replace_file(scratch() / "mine/best.json", to_json_text({{"A GPU", "sm_90", "", ""}, {winner}}));
}

void journal(const Problem& problem, const Config& config, double time_ms,
             const std::string& source = "") {
  Evaluation evaluation;
  evaluation.config = config;
  evaluation.timing = summarise({time_ms});
  evaluation.status = time_ms > 0 ? Status::ok : Status::compile_failed;
  evaluation.reason = "because " + hostile;
  Journal(scratch() / "mine")
      .append({.key = "key", .problem = problem, .evaluation = evaluation, .source_hash = source});
}

/// Every name in it is the user's own. BLOCK matters most, and `idle` not at all.
void save_user_kernel() {
  const Problem problem = {hostile, "user", {1000}};
  const auto config = [](std::int64_t block, std::int64_t items, std::int64_t idle) {
    return Config{
        hostile,
        {{"BLOCK", block}, {"type" + hostile, hostile + std::to_string(items)}, {"idle", idle}}};
  };
  save({.problem = problem,
        .config = config(32, 1, 0),
        .timing = summarise({33}),
        .dimensions = Dimensions{}});
  for (std::int64_t i = 0; i < 400; ++i) {
    const std::int64_t block = 32 * (1 + i % 20);
    const std::int64_t items = 1 + i / 20 % 10;
    journal(problem, config(block, items, i / 200), block == 64 && items == 2 ? 0 : block + items);
  }
}

class Reports : public EachDeviceCommand {
 protected:
  /// With a variant whose tiles are copied both ways.
  Finished tune_transpose(const std::string& flags) const {
    const std::string variant = GetParam() == cpu_device ? "cpu-blocked" : "padded";
    return shell(tilewright("tune transpose --variant " + variant + " " + flags));
  }
};
TILEWRIGHT_ON_EACH_DEVICE(Reports);

TEST_P(Reports, ASweepOverLimitsFillsEverySection) {
  ASSERT_EQ(tune_transpose("--shape 700 --memory-limit 256k,1m --streams 2,4").status, 0);
  const std::string page = report(GetParam() == cpu_device ? "--device cpu" : "");
  EXPECT_THAT(section(page, "winners"), HasSubstr("%</b> of link"));
  EXPECT_THAT(section(page, "ladders"), AllOf(HasSubstr("Rate (GB/s)"), HasSubstr("mark ceiling")));
  EXPECT_THAT(section(page, "heat-maps"),
              AllOf(HasSubstr("@256KiB"), HasSubstr("@1MiB"), HasSubstr(">streams<")));
  EXPECT_THAT(section(page, "frontiers"), HasSubstr("within 256 KiB"));
  EXPECT_THAT(section(page, "roofline"), HasSubstr("0.125 operations a byte"));
  EXPECT_THAT(section(page, "timelines"), AllOf(HasSubstr("mark upload"), HasSubstr("mark compute"),
                                                HasSubstr("mark download")));
  EXPECT_THAT(section(page, "failures"), HasSubstr("None failed"));
}

TEST_P(Reports, ATimelineKeepsTheOrderOfEachTilesSteps) {
  ASSERT_EQ(
      tune_transpose("--shape 512 --memory-limit 1m --streams 2 --set chunk=128 --out mine").status,
      0);
  const std::vector<JournalLine> lines = parse_journal(read_file(scratch() / "mine/journal.jsonl"));
  const Timeline spans = lines.at(lines.size() - 2).evaluation.timeline;  // The history comes last.
  ASSERT_EQ(spans.size(), 3U * 16);
  for (std::size_t i = 0; i < spans.size(); i += 3) {
    EXPECT_EQ(spans[i].stage + spans[i + 1].stage + spans[i + 2].stage, "uploadcomputedownload");
    EXPECT_EQ(spans[i].lane, static_cast<int>(i / 3 % 2));
    EXPECT_LE(spans[i].stop_ms, spans[i + 1].start_ms);
    EXPECT_LE(spans[i + 1].stop_ms, spans[i + 2].start_ms);
  }
}

TEST(Report, AWinnerThatNeedsHopperIsOnTheRoofline) {
  const Config config = {"wgmma",
                         {{"tile_m", 128},
                          {"tile_n", 256},
                          {"cluster", 2},
                          {"streams", 2},
                          {"chunk", 256},
                          {"gather", 0}}};
  save({parse_problem("gemm/bf16/4096x4096x4096/pinned@64MiB"),
        config,
        summarise({2}),
        64 * mib,
        {"tensor", 1}});
  EXPECT_THAT(section(report("mine"), "roofline"), HasSubstr("gemm/bf16/4096"));
}

TEST(Report, CublasIsAPeerAlsoWhereTheSearchTimedIt) {
  const Problem problem = parse_problem("gemm/f32/1000x1000x1000/device");
  save({problem, {"tiled"}, summarise({2})});
  journal(problem, {"cublas"}, 4);
  EXPECT_THAT(section(report("mine"), "ladders"),
              AllOf(HasSubstr("cublas: 4.00 ms"), HasSubstr("peer")));
}

TEST(Report, RatesAndSharesFollowFromTheTimesAndOlderSourcesAreLeftOut) {
  const Problem problem = parse_problem("transpose/f32/1000x1000/device");  // 8 MB moved.
  save({problem, {"padded"}, summarise({2}), 0, {"copy", 1.5}, "new"});
  journal(problem, {"naive", {{"tile", 8}}}, 1, "old");
  journal(problem, {"naive", {{"tile", 16}}}, 16, "new");
  journal(problem, {"naive", {{"tile", 32}}}, 8, "new");
  replace_file(scratch() / "run.json",
               R"({"context": {"device": "A GPU", "date": "2026"}, "benchmarks": [
      {"run_name": "transpose/f32/1000x1000/device/cublas/x", "real_time": 4000, "time_unit": "us"},
      {"run_name": "transpose/f32/1000x1000/device/cpu/x", "error_occurred": true}]})");
  const std::string page = report("mine --bench run.json");
  EXPECT_THAT(section(page, "winners"),
              AllOf(HasSubstr(">4 GB/s<"), HasSubstr("<b>75%</b> of copy")));
  EXPECT_THAT(section(page, "ladders"),
              AllOf(HasSubstr("naive: 8.00 ms, 1 GB/s"), HasSubstr("cublas: 4.00 ms, 2 GB/s"),
                    Not(HasSubstr("cpu"))));
}

TEST(Report, AUsersKernelGetsItsLeadersItsTwoWeightiestParametersAndItsFailures) {
  save_user_kernel();
  const std::string page = report("mine");
  EXPECT_THAT(page, AllOf(Not(HasSubstr("<img")), HasSubstr("&#60;img src=x")));
  EXPECT_THAT(section(page, "winners"), HasSubstr("as fast as the median of 398"));
  EXPECT_THAT(section(page, "ladders"), HasSubstr("the median"));
  EXPECT_THAT(section(page, "heat-maps"),
              AllOf(HasSubstr(">BLOCK<"), Not(HasSubstr(">idle<")), HasSubstr(">failed<")));
  EXPECT_THAT(section(page, "failures"),
              AllOf(HasSubstr("2 of 400"), HasSubstr("compile_failed"), HasSubstr("because")));
}

TEST(Report, AKernelThatWasBrokenAfterItWonShowsItsNewFailures) {
  const Problem problem = parse_problem("mine/user/8/device");
  save({.problem = problem, .config = {"mine"}, .timing = summarise({1}), .source_hash = "good"});
  journal(problem, {"mine"}, 1, "good");
  journal(problem, {"mine"}, 0, "broken");
  EXPECT_THAT(report("mine"),
              AllOf(HasSubstr("goes on with another source"), HasSubstr("compile_failed")));
}

TEST(Report, ARunInWhichEverythingFailedStillShowsWhy) {
  journal(parse_problem("mine/user/8/device"), {"mine"}, 0);
  EXPECT_THAT(report("mine"), AllOf(HasSubstr("No winner"), HasSubstr("because")));
}

TEST(Report, BadInputIsRefusedAndNoResultIsOverwritten) {
  expect_refused("tilewright report", "run `tilewright tune` first");
  save({parse_problem("gemm/f32/8x8x8/pinned@1MiB"), {"registers", {{"chunk", 0}}}});
  EXPECT_THAT(report("mine"), HasSubstr("registers")) << "with a time of 0 and no valid plan";
  expect_refused("tilewright report mine -o mine/best.json", "give -o another");
  expect_refused("tilewright report mine --bench mine/best.json", "not a whole run");
  expect_refused("tilewright report mine --bench " + shipped + "/bench/first.json",
                 "was measured on NVIDIA H200");
}

TEST(Report, TheReadmesChartIsThatOfTheShippedResults) {
  EXPECT_EQ(shell(TILEWRIGHT_SOURCE_DIR "/scripts/readme-chart tilewright").out,
            read_file(TILEWRIGHT_SOURCE_DIR "/docs/ladder.svg"));
}

// Runs in the page, and leaves what it has found as the title.
constexpr const char* inspector = R"(<script>
const faults = [];
const all = selector => [...document.querySelectorAll(selector)];
const light = colour => colour.match(/\d+/g).slice(0, 3).map(c => (c / 255) ** 2.2)
    .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
const paper = light(getComputedStyle(document.body).backgroundColor);
for (const text of all('svg text')) {
  const [own, frame] = [text, text.closest('svg')].map(one => one.getBoundingClientRect());
  if (own.left < frame.left - 1 || own.right > frame.right + 1 || own.top < frame.top - 1 ||
      own.bottom > frame.bottom + 1) faults.push('clipped: ' + text.textContent);
  const onCell = text.matches('[class*=on-]');
  const ground = onCell ? light(getComputedStyle(text.previousSibling).fill) : paper;
  const ratio = light(getComputedStyle(text).fill) / ground;
  if (Math.max(ratio, 1 / ratio) < 4.5) faults.push('faint: ' + text.textContent);
}
if (all('.mark').length < 20 || all('.mark').some(mark => !mark.textContent)) faults.push('tooltips');
if (all('img, [src], [onerror], link, a:not([href^="#"])').length) faults.push('foreign elements');
if (document.documentElement.scrollWidth > innerWidth) faults.push('too wide');
document.title = `${paper > 0.5 ? 'light' : 'dark'} [${faults}]`;
</script>)";

TEST(Report, InChromiumItIsLegibleInLightAndDarkAndLoadsNothing) {
  if (shell("command -v chromium").status != 0) GTEST_SKIP() << "needs chromium";
  save_user_kernel();
  ASSERT_EQ(shell("tilewright tune transpose --device cpu --shape 700 --memory-limit 256k,1m "
                  "--max-evals 6 --out cpu")
                .status,
            0);
  for (const std::string& results : {shipped, std::string("mine"), std::string("cpu")}) {
    std::string page = report(results);
    const std::size_t policy = page.find("default-src 'none'");
    ASSERT_NE(policy, std::string::npos);
    replace_file(scratch() / "inspected.html",
                 page.insert(policy, "script-src 'unsafe-inline'; ") + inspector);
    for (const bool light : {true, false}) {
      const Finished run = shell(fmt::format(
          "timeout 120 chromium --headless --no-sandbox --disable-gpu --user-data-dir=profile "
          "--disable-background-networking --window-size={},900 "
          "--blink-settings=preferredColorScheme={:d} "
          "--dump-dom \"file://$PWD/inspected.html\" | grep -m 1 '<title>'",
          light ? 1280 : 500, light));
      EXPECT_THAT(run.out, HasSubstr(light ? "light []" : "dark []")) << results;
    }
  }
}

}  // namespace
}  // namespace tilewright::test
