#include "tuner/report/page.hpp"

#include <algorithm>

#include "tuner/embedded.hpp"
#include "tuner/report/charts.hpp"

namespace tilewright::report {
namespace {

constexpr std::size_t most_failures = 200;  // For each problem. The journal has them all.

/// Inserts a <wbr> after each `separator`, so that the browser may wrap the line there.
Markup breakable(const std::string& text, char separator) {
  Markup pieces;
  for (const std::string& piece : split(text, separator))
    pieces += pieces.empty() ? markup("{}", piece) : markup("{}<wbr>{}", separator, piece);
  return pieces;
}

Markup standing(const Finding& finding) {
  const Entry& winner = *finding.winner;
  if (winner.cache == Cache::as_left && winner.ceiling.time_ms > 0) {  // A program has a baseline.
    return markup("None is known.<br><b>{}×</b> as fast as the program as it stands",
                  rounded(winner.ceiling.time_ms / winner.timing.median_ms));
  }
  if (winner.ceiling.time_ms > 0) {
    const double percent = 100 * winner.ceiling.time_ms / winner.timing.median_ms;
    return markup(R"(<span class="meter"><span style="width:{}%"></span></span><b>{}%</b> of {})",
                  std::min(percent, 100.0), fmt::format("{:.0f}", percent), winner.ceiling.name);
  }
  const std::vector<Evaluation> timed = finding.timed();
  if (timed.size() < 2) return markup("None is known");
  return markup("None is known.<br><b>{}×</b> as fast as the median of {}",
                rounded(timed[timed.size() / 2].cost_ms() / winner.timing.median_ms), timed.size());
}

Markup winner_row(const Finding& finding) {
  if (!finding.winner) {
    return markup(R"(<tr><th>{}</th><td colspan="5">No winner: {}.</td></tr>)",
                  to_string(finding.problem),
                  finding.timed().empty() ? "nothing has passed" : "the search has not ended");
  }
  const Entry& winner = *finding.winner;
  const double time = winner.timing.median_ms;
  Markup remark;
  const auto warn = [&](const std::string& text) {
    remark += markup(R"(<br><span class="warning">{}</span>)", text);
  };
  if (winner.cache == Cache::warm) remark = markup("<br>Timed with a warm cache");
  if (winner.cache == Cache::as_left) {
    remark = markup("<br>Timed with the cache as the program leaves it, and checked by the {}",
                    winner.reference);
  }
  if (winner.metrics.contains(metric::energy))
    remark += markup("<br>{} mJ a run", rounded(1e3 * winner.metrics.at(metric::energy)));
  if (winner.metrics.contains(metric::occupancy)) {
    const auto own = std::ranges::find(finding.evaluations, winner.config, &Evaluation::config);
    const bool limited = own != finding.evaluations.end() && !own->occupancy_limit.empty();
    remark += markup("<br>Occupancy {}%{}", rounded(100 * winner.metrics.at(metric::occupancy)),
                     limited ? ", limited by " + own->occupancy_limit : "");
  }
  if (winner.conditions && winner.conditions->disturbed())
    warn("Disturbed: " + to_string(*winner.conditions));
  if (finding.superseded) warn("The journal goes on with another source, toolchain or cache");
  return markup(
      R"(<tr><th>{}</th><td><b>{}</b> <code>{}</code>{}</td><td class="number">{} <small>±{}%</small></td>)"
      R"(<td class="number">{}</td><td class="standing">{}</td><td class="number">{}</td></tr>)"
      "\n",
      breakable(to_string(finding.problem), '/'), winner.config.variant,
      breakable(format_values(winner.config), ','), remark, format_milliseconds(time),
      100 * winner.timing.noise(),
      finding.facts.work.bytes > 0 ? rounded(finding.rate(time)) + " " + finding.rate_unit() : "–",
      standing(finding), format_bytes(winner.peak_bytes));
}

Markup winners(const std::vector<Finding>& findings) {
  Markup rows;
  for (const Finding& finding : findings) rows += winner_row(finding);
  return markup(
      R"(<div class="scroll"><table><thead><tr><th>Problem</th><th>Winner</th><th class="number">Time</th>)"
      R"(<th class="number">Rate</th><th>Ceiling</th><th class="number">Peak memory</th></tr></thead><tbody>{}</tbody></table></div>)",
      rows);
}

Markup failures(const Finding& finding) {
  Markup rows;
  std::size_t count = 0;
  for (const Evaluation& one : finding.evaluations) {
    if (one.ok() || ++count > most_failures) continue;
    rows += markup("<tr><td><code>{}</code></td><td>{}</td><td>{}</td></tr>\n",
                   to_string(one.config), to_string(one.status), one.reason);
  }
  if (count == 0) return {};
  if (count > most_failures)
    rows += markup(R"(<tr><td colspan="3">And {} more, in journal.jsonl.</td></tr>)",
                   count - most_failures);
  return markup(
      R"(<details{}><summary>{}: {} of {}</summary><div class="scroll"><table><thead><tr><th>Configuration</th>)"
      "<th>Status</th><th>Reason</th></tr></thead><tbody>{}</tbody></table></div></details>\n",
      count <= 20 ? " open" : "", to_string(finding.problem), count, finding.evaluations.size(),
      rows);
}

struct Section {
  const char* id;
  const char* heading;
  const char* about;
  const char* if_empty;
  Markup body;
};

std::vector<Section> sections(const std::vector<Finding>& findings) {
  const auto charts = [](const Markup& figures) {
    return figures.empty() ? figures : markup("<div class=\"charts\">\n{}</div>", figures);
  };
  const auto of_each_winner = [&](Markup (*chart)(const Finding&), bool host_data_first = false) {
    Markup first;
    Markup rest;
    for (const Finding& finding : findings) {
      if (finding.winner)
        (host_data_first && finding.problem.streamed() ? first : rest) += chart(finding);
    }
    return charts(first += rest);
  };
  std::vector<Entry> entries;
  Markup failed;
  bool journalled = false;
  for (const Finding& finding : findings) {
    if (finding.winner) entries.push_back(*finding.winner);
    failed += failures(finding);
    journalled = journalled || !finding.evaluations.empty();
  }
  Markup limits;
  for (const Frontier& frontier : frontiers(entries)) limits += frontier_chart(frontier);

  const auto or_no_journal = [&](const char* otherwise) {
    return journalled ? otherwise
                      : "This needs the lines of the run in a journal.jsonl, and there are none "
                        "beside its best.json.";
  };
  return {
      {"winners", "Winners",
       "The fastest configuration that passed its check. Its ceiling is the same work at the speed "
       "of the hardware, timed in turn with the finalists.",
       "", winners(findings)},
      {"histories", "Search",
       "The best time so far against the wall clock, and where that time went.",
       or_no_journal("No search is on record."), of_each_winner(history_chart)},
      {"ladders", "Ladders",
       "Each variant at its best, beside the peers that a benchmark run has timed.",
       "Nothing has won yet.", of_each_winner(ladder_chart)},
      {"heat-maps", "Tiles and streams",
       "For host data, tile size by stream count under each limit. Otherwise, the two parameters "
       "that matter most.",
       or_no_journal("No search varied two parameters."), of_each_winner(heat_map, true)},
      {"frontiers", "Time against memory", "What a larger limit buys.",
       "No problem was tuned under two limits, as with --memory-limit 1MiB,64MiB.", charts(limits)},
      {"energy", "Time against energy", "The finalists of a tuning for energy.",
       or_no_journal("No problem was tuned with --objective energy."),
       of_each_winner(energy_chart)},
      {"roofline", "Roofline",
       "A point under a slope is bound by bytes, and one under a flat roof by arithmetic.",
       "The operations and bytes of no winner are known.", charts(roofline_chart(findings))},
      {"timelines", "Timelines",
       "How the winner overlaps upload, compute and download. Recording this slows small steps "
       "down.",
       or_no_journal("No problem was tuned on host data, as with --data pinned."),
       of_each_winner(timeline_chart)},
      {"failures", "Failures", "Configurations that gave no time, and why.",
       or_no_journal("None failed."), failed}};
}

}  // namespace

std::string to_html(const Findings& findings) {
  Markup links;
  Markup body;
  for (const Section& section : sections(findings.problems)) {
    links += markup(R"(<a href="#{}">{}</a> )", section.id, section.heading);
    body += markup("<section id=\"{}\"><h2>{}</h2><p>{}</p>\n{}</section>\n", section.id,
                   section.heading, section.body.empty() ? section.if_empty : section.about,
                   section.body);
  }
  const StoredDevice& device = findings.device;
  const std::string title = device.name.empty() ? "Tilewright" : "Tilewright on " + device.name;
  const std::string toolchain = device.name.empty() ? ""
                                : device.architecture == "cpu"
                                    ? "These figures are a CPU's, not a GPU's."
                                    : fmt::format("{}, toolkit {}, driver {}", device.architecture,
                                                  device.toolkit, device.driver);
  return markup(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0}</title>
<style>
{1}</style></head>
<body><header><h1>{0}</h1><p>{2}</p><nav>{3}</nav></header>
<main>{4}</main></body></html>
)",
                title, Markup{tuner_files().at("tuner/report/page.css")}, toolchain, links, body)
      .source;
}

}  // namespace tilewright::report
