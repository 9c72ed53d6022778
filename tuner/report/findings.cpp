#include "tuner/report/findings.hpp"

#include <algorithm>
#include <map>

#include "io/files.hpp"
#include "tilewright/error.hpp"
#include "tuner/journal.hpp"
#include "tuner/report/plot.hpp"

namespace tilewright::report {
namespace {

namespace fs = std::filesystem;

/// A journal keeps what was measured with older sources and toolchains too. Only the lines that can
/// be set beside the winner count, or with no winner, beside the last line.
void add_journal(Finding& finding, const std::vector<JournalLine>& lines) {
  const std::optional<Entry>& winner = finding.winner;
  const Cache cache = winner ? winner->cache : lines.back().cache;
  const std::string& toolchain = winner ? winner->toolchain : lines.back().toolchain;
  std::map<std::string, std::string> sources;
  for (const JournalLine& line : lines) sources[line.evaluation.config.variant] = line.source_hash;
  if (winner) sources[winner->config.variant] = winner->source_hash;

  std::map<Config, Evaluation> latest;
  for (const JournalLine& line : lines) {
    const Evaluation& one = line.evaluation;
    if (line.cache != cache || line.toolchain != toolchain ||
        line.source_hash != sources[one.config.variant])
      continue;
    if (line.of_search() || (line.of_final && one.ok())) latest[one.config] = one;
    if (one.status == Status::traced && winner && one.config == winner->config)
      finding.timeline = one.timeline;
  }
  for (auto& [config, one] : latest) finding.evaluations.push_back(std::move(one));
}

}  // namespace

std::vector<Evaluation> Finding::timed() const {
  std::vector<Evaluation> passed;
  std::ranges::copy_if(evaluations, std::back_inserter(passed), &Evaluation::ok);
  std::ranges::stable_sort(passed, {}, &Evaluation::cost_ms);
  return passed;
}

double Finding::rate(double time_ms) const {
  return (facts.work.flops > 0 ? facts.work.flops / 1e9 : facts.work.bytes / 1e6) / time_ms;
}

std::string Finding::speed(double time_ms) const {
  const std::string time = format_milliseconds(time_ms);
  return facts.work.bytes == 0
             ? time
             : fmt::format("{}, {} {}", time, rounded(rate(time_ms)), rate_unit());
}

Findings read_findings(const fs::path& results, std::vector<fs::path> bench_runs,
                       const std::function<Facts(const Entry&)>& facts_of) {
  std::error_code missing;
  const bool is_file = fs::is_regular_file(results, missing);
  const fs::path folder = is_file ? results.parent_path() : results;
  Findings findings;
  if (is_file || fs::exists(folder / "best.json", missing)) {
    const Store store = load_store(results);
    findings.device = store.device;
    for (const Entry& entry : store.entries)
      findings.problems.push_back({entry.problem, entry, facts_of(entry)});
  }

  std::map<std::string, std::vector<JournalLine>> journal;
  if (fs::exists(folder / "journal.jsonl", missing)) {
    for (JournalLine& line : parse_journal(read_file(folder / "journal.jsonl")))
      journal[to_string(line.problem)].push_back(std::move(line));
  }
  for (const auto& [name, lines] : journal) {
    const Problem& problem = lines.front().problem;
    auto own = std::ranges::find(findings.problems, problem, &Finding::problem);
    if (own == findings.problems.end()) own = findings.problems.insert(own, {problem});
    add_journal(*own, lines);
  }
  if (findings.problems.empty()) {
    throw InputError(
        fmt::format("there are no results in {}: run `tilewright tune` first", results.string()));
  }

  for (const fs::directory_entry& file : fs::directory_iterator(folder / "bench", missing)) {
    if (file.path().extension() == ".json") bench_runs.push_back(file);
  }
  auto cases = read_bench_runs(bench_runs, findings.device.name);
  for (Finding& finding : findings.problems) finding.bench = cases[to_string(finding.problem)];
  return findings;
}

}  // namespace tilewright::report
