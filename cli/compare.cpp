#include <fmt/format.h>

#include "cli/command.hpp"
#include "cli/table.hpp"
#include "tilewright/error.hpp"
#include "tuner/comparison.hpp"
#include "tuner/json.hpp"

namespace tilewright {
namespace {

struct CompareFlags {
  Text before;
  Text after;
  Text tolerance;
  bool json = false;
};

Json json_of(const Comparison& comparison) {
  Json problems = Json::array();
  for (const Change& change : comparison.changes) {
    Json& json = problems.emplace_back(change.problem);
    json.update({{"verdict", to_string(change.verdict)},
                 {"change", change.before && change.after ? Json(change.growth()) : Json()},
                 {"old", change.before ? Json(*change.before) : Json()},
                 {"new", change.after ? Json(*change.after) : Json()}});
  }
  return {{"regressions", comparison.count(Verdict::slower)},
          {"warnings", comparison.warnings},
          {"problems", problems}};
}

void print(const Comparison& comparison) {
  const auto time = [](const std::optional<Entry>& entry) {
    return entry ? fmt::format("{} +-{:.1f}%", format_milliseconds(entry->timing.median_ms),
                               100 * entry->timing.noise())
                 : "-";
  };
  std::vector<Row> rows = {{"problem", "old", "new", "change", "verdict"}};
  for (const Change& change : comparison.changes) {
    const bool both = change.before && change.after;
    rows.push_back({to_string(change.problem), time(change.before), time(change.after),
                    both ? fmt::format("{:+.1f}%", 100 * change.growth()) : "-",
                    std::string(to_string(change.verdict))});
    if (both && change.before->config != change.after->config)
      rows.back().push_back("now " + to_string(change.after->config));
  }
  print_table(rows);
}

void run(const CompareFlags& flags) {
  if (!flags.after)
    throw InputError("compare needs OLD and NEW: give two best.json files, or their folders");
  std::optional<double> tolerance;
  if (flags.tolerance) tolerance = parse_percentage(*flags.tolerance);
  const Comparison comparison =
      compare(load_store(*flags.before), load_store(*flags.after), tolerance);
  const std::size_t shared = comparison.changes.size() - comparison.count(Verdict::removed) -
                             comparison.count(Verdict::added);
  // Or a job that tuned the wrong problems would pass for ever.
  if (shared == 0) {
    throw InputError(
        fmt::format("{} and {} have no problem in common: tune both with the same sweep file",
                    *flags.before, *flags.after));
  }

  for (const std::string& warning : comparison.warnings)
    fmt::print(stderr, "Warning: {}\n", warning);
  if (flags.json) {
    fmt::print("{}", indented(json_of(comparison)));
  } else {
    print(comparison);
  }
  std::fflush(stdout);  // In a log, the table comes before the verdict.
  if (const std::size_t slower = comparison.count(Verdict::slower))
    throw Error(fmt::format("{} of {} problems became slower", slower, shared));
}

}  // namespace

Command compare_command() {
  const auto flags = std::make_shared<CompareFlags>();
  return {"compare",
          "Say which problems became faster or slower, and exit with 1 if any is slower",
          {{"old", &flags->before, "A best.json, or its folder"},
           {"new", &flags->after, "Another"},
           {"--tolerance", &flags->tolerance,
            "The change that counts as noise. Default: 2%, or 5% on host data"},
           {"--json", &flags->json, "Print one JSON document"}},
          [flags] { run(*flags); }};
}

}  // namespace tilewright
