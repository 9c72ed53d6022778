#include "tuner/report/findings.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "io/files.hpp"
#include "tilewright/error.hpp"
#include "tuner/journal.hpp"
#include "tuner/report/plot.hpp"

namespace tilewright::report {
namespace {

namespace fs = std::filesystem;

/// A journal also holds results of other sources, toolchains and cache states. This keeps the times
/// that are comparable with the winner's, and also the failures of the latest source.
void add_journal(Finding& finding, const std::vector<JournalLine>& lines) {
  using Basis = std::tuple<std::string, std::string, Cache>;
  const auto basis_of = [](const auto& one) {
    return Basis{one.source_hash, one.toolchain, one.cache};
  };
  std::map<std::string, Basis> newest;
  for (const JournalLine& line : lines) newest[line.evaluation.config.variant] = basis_of(line);

  const std::optional<Entry>& winner = finding.winner;
  std::map<std::string, Basis> comparable = newest;
  if (winner) {
    const std::string& own = winner->config.variant;
    finding.superseded = newest.contains(own) && newest[own] != basis_of(*winner);
    for (auto& [variant, basis] : comparable)
      basis = {variant == own ? winner->source_hash : std::get<0>(basis), winner->toolchain,
               winner->cache};
  }

  std::map<Config, Evaluation> latest;
  std::string final_round;  // The keys of one round end alike.
  for (const JournalLine& line : lines) {
    const Evaluation& one = line.evaluation;
    const bool new_failure =
        line.of_search() && !one.ok() && basis_of(line) == newest[one.config.variant];
    if (!new_failure && basis_of(line) != comparable[one.config.variant]) continue;
    if (line.of_search() || (line.of_final && one.ok())) latest[one.config] = one;
    if (line.history) finding.history = line.history;
    if (line.of_final) {
      const std::string round = line.key.substr(line.key.rfind('/') + 1);
      if (std::exchange(final_round, round) != round) finding.finalists.clear();
      std::erase_if(finding.finalists,
                    [&](const Evaluation& old) { return old.config == one.config; });
      finding.finalists.push_back(one);
    }
    if (one.status == Status::traced && winner && one.config == winner->config)
      finding.timeline = one.timeline;
  }
  for (auto& [config, one] : latest) finding.evaluations.push_back(std::move(one));
}

Facts facts_of_users(const Entry& winner) {
  const Work work = {metric_or(winner.metrics, metric::bytes, 0),
                     metric_or(winner.metrics, metric::flops, 0)};
  double elements = 1;
  for (const std::int64_t side : winner.problem.shape) elements *= static_cast<double>(side);
  return {work, work.flops > 0 ? work.flops : elements, work.bytes};
}

/// Drops the lines of other user kernels that have the same name and size, and so the same problem.
std::vector<JournalLine> without_namesakes(std::vector<JournalLine> lines, const Finding& own,
                                           const Findings& all) {
  for (const Finding& other : all.problems) {
    if (other.problem != own.problem || !other.winner ||
        other.winner->source_hash == own.winner.value().source_hash)
      continue;
    std::erase_if(lines, [&](const JournalLine& line) {
      return line.source_hash == other.winner->source_hash;
    });
  }
  return lines;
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
    for (const Entry& entry : store.entries) {
      if (entry.superseded) continue;
      findings.problems.push_back(
          {entry.problem, entry,
           entry.problem.is_users() ? facts_of_users(entry) : facts_of(entry)});
    }
  }

  std::map<std::string, std::vector<JournalLine>> journal;
  if (fs::exists(folder / "journal.jsonl", missing)) {
    for (JournalLine& line : parse_journal(read_file(folder / "journal.jsonl")))
      journal[to_string(line.problem)].push_back(std::move(line));
  }
  for (const auto& [name, lines] : journal) {
    const Problem& problem = lines.front().problem;
    if (std::ranges::count(findings.problems, problem, &Finding::problem) == 0)
      findings.problems.push_back({problem});
    for (Finding& finding : findings.problems) {
      if (finding.problem == problem)
        add_journal(finding, without_namesakes(lines, finding, findings));
    }
  }
  if (findings.problems.empty()) {
    throw InputError(
        fmt::format("there are no results in {}: run `tilewright tune` first", results.string()));
  }

  for (const fs::directory_entry& file : fs::directory_iterator(folder / "bench", missing)) {
    if (file.path().extension() == ".json") bench_runs.push_back(file);
  }
  auto cases = read_bench_runs(bench_runs, findings.device.name);
  for (Finding& finding : findings.problems) {
    if (finding.winner && finding.winner->cache == Cache::cold)  // The benchmark runs cold too.
      finding.bench = cases[to_string(finding.problem)];
  }
  return findings;
}

}  // namespace tilewright::report
