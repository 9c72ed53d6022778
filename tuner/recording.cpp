#include "tuner/recording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "io/gzip.hpp"
#include "tilewright/error.hpp"
#include "tuner/journal.hpp"
#include "tuner/json.hpp"

namespace tilewright {
namespace {

// Unlike ours, it does not search an object's keys one by one, and a cache has a key for each
// point.
using Foreign = nlohmann::json;

constexpr std::size_t largest_file = gib;

Value value_of(const Foreign& json) {
  if (json.is_boolean()) return json == true ? 1 : 0;
  return parse_value(json.is_string() ? json.get<std::string>() : json.dump());
}

/// A failed time is a word, or null, or in older caches a huge number.
Evaluation with_time(Evaluation evaluation, const Foreign& time, double unit_ms) {
  const Value value = value_of(time);
  const double number =
      std::holds_alternative<std::string>(value) ? 0 : parse_real(format_value(value));
  if (evaluation.ok() && number > 0 && number < 1e19) {
    evaluation.timing = summarise({number * unit_ms});
  } else if (evaluation.ok()) {
    evaluation.status =
        format_value(value).starts_with("Compil") ? Status::compile_failed : Status::failed;
  }
  return evaluation;
}

double milliseconds_in(std::string unit) {
  std::ranges::transform(unit, unit.begin(),
                         [](unsigned char letter) { return std::tolower(letter); });
  if (unit.empty() || unit == "ms" || unit.starts_with("mil")) return 1;
  if (unit == "us" || unit == "µs" || unit.starts_with("micro")) return 1e-3;
  if (unit == "ns" || unit.starts_with("nano")) return 1e-6;
  if (unit == "s" || unit.starts_with("sec")) return 1e3;
  throw InputError(fmt::format("'{}' is not a unit of time", unit));
}

constexpr std::pair<Status, std::string_view> invalidities[] = {{Status::ok, "correct"},
                                                                {Status::incorrect, "correctness"},
                                                                {Status::compile_failed, "compile"},
                                                                {Status::timed_out, "timeout"},
                                                                {Status::failed, "runtime"}};

Evaluation from_t4(const Foreign& result, const std::string& usual_unit) {
  Evaluation evaluation = {.config = {result.value("variant", "")}, .status = Status::failed};
  for (const auto& [name, value] : result.at("configuration").items())
    evaluation.config.values[name] = value_of(value);
  for (const auto& [status, word] : invalidities) {
    if (result.value("invalidity", "correct") == word) evaluation.status = status;
  }
  if (evaluation.ok() && result.contains("correctness") &&
      value_of(result["correctness"]) == Value(0))
    evaluation.status = Status::incorrect;

  for (const Foreign& measured : result.value("measurements", Foreign::array())) {
    if (measured.value("name", "") != "time" || measured.at("value").is_array()) continue;
    const std::string unit = measured.value("unit", "");
    return with_time(evaluation, measured["value"],
                     milliseconds_in(unit.empty() ? usual_unit : unit));
  }
  const std::vector<double> runs = evaluation.ok()
                                       ? result.at("times").value("runtimes", std::vector<double>())
                                       : std::vector<double>();
  return with_time(
      evaluation, std::accumulate(runs.begin(), runs.end(), 0.0) / std::max<double>(1, runs.size()),
      milliseconds_in(usual_unit));
}

void read_t4(const Foreign& file, Recordings& recordings) {
  const std::string unit = file.value("metadata", Foreign::object()).value("timeunit", "");
  for (const Foreign& result : file.at("results")) {
    if (result.value("invalidity", "") != "constraints")
      recordings[result.value("problem", "")].push_back(from_t4(result, unit));
  }
}

void read_cache(const Foreign& file, Recordings& recordings) {
  for (const Foreign& entry : file.at("cache")) {
    Evaluation evaluation;
    for (const std::string name : file.at("tune_params_keys"))
      evaluation.config.values[name] = value_of(entry.at(name));
    recordings[""].push_back(with_time(evaluation, entry.value("time", Foreign()), 1));
  }
}

/// Python writes these where JSON has no number.
std::string without_non_finite(std::string text) {
  for (const std::string_view word : {"-Infinity", "Infinity", "NaN"}) {
    std::string result;
    std::size_t done = 0;
    for (std::size_t at = 1; (at = text.find(word, at)) != std::string::npos; at += word.size()) {
      const std::size_t before = text.find_last_not_of(" \t\r\n", at - 1);
      if (before == std::string::npos ||
          std::string_view(":,[").find(text[before]) == std::string_view::npos)
        continue;
      result.append(text, done, at - done).append("null");
      done = at + word.size();
    }
    if (done > 0) text = result.append(text, done);
  }
  return text;
}

/// Kernel Tuner adds a line for each entry, and closes the braces only when its run ends.
Foreign parse_maybe_unfinished(const std::string& text) {
  if (Foreign whole = Foreign::parse(text, nullptr, false); !whole.is_discarded()) return whole;
  for (const std::size_t end : {text.size(), text.rfind('\n')}) {
    std::string closed = text.substr(0, end);
    closed.resize(closed.find_last_not_of(", \t\r\n") + 1);
    if (Foreign cache = Foreign::parse(closed + "}}", nullptr, false); cache.contains("cache"))
      return cache;
  }
  return Foreign::parse(text);
}

void keep_the_latest(std::vector<Evaluation>& evaluations) {
  std::map<Config, std::size_t> places;
  std::vector<Evaluation> kept;
  for (Evaluation& evaluation : evaluations) {
    const auto [place, is_new] = places.try_emplace(evaluation.config, kept.size());
    (is_new ? kept.emplace_back() : kept[place->second]) = std::move(evaluation);
  }
  evaluations = std::move(kept);
}

Json t4_result(const std::string& problem, const Evaluation& evaluation) {
  const auto* const known = std::ranges::find(invalidities, evaluation.status,
                                              &std::pair<Status, std::string_view>::first);
  Json result = {{"problem", problem},
                 {"variant", evaluation.config.variant},
                 {"configuration", Json(evaluation.config)["config"]},
                 {"times", {{"runtimes", evaluation.timing.samples_ms}}},
                 {"invalidity", known != std::end(invalidities) ? known->second : "runtime"},
                 {"correctness", evaluation.ok() ? 1 : 0},
                 {"objectives", {"time"}},
                 {"measurements", Json::array()}};
  if (evaluation.ok()) {
    result["measurements"].push_back(
        {{"name", "time"}, {"value", evaluation.timing.median_ms}, {"unit", "ms"}});
  } else {
    result["reason"] = evaluation.reason;
  }
  return result;
}

}  // namespace

Recordings read_recordings(const std::filesystem::path& path) {
  const std::string text = read_unpacked(path, largest_file);
  Recordings recordings;
  for (JournalLine& line : parse_journal(text)) {
    if (line.of_search()) recordings[to_string(line.problem)].push_back(std::move(line.evaluation));
  }
  try {
    if (recordings.empty()) {
      const Foreign file = parse_maybe_unfinished(without_non_finite(text));
      if (file.contains("results")) read_t4(file, recordings);
      if (file.contains("cache")) read_cache(file, recordings);
    }
  } catch (const std::exception& error) {
    throw InputError(fmt::format("{} is damaged: {}", path.string(), plain_message(error)));
  }
  if (recordings.empty()) {
    throw InputError(
        path.string() +
        " holds no evaluations: give T4 results, a Kernel Tuner cache or a journal.jsonl");
  }
  for (auto& [problem, evaluations] : recordings) keep_the_latest(evaluations);
  return recordings;
}

std::string to_t4(const Recordings& recordings) {
  Json results = Json::array();
  for (const auto& [problem, evaluations] : recordings) {
    for (const Evaluation& evaluation : evaluations)
      results.push_back(t4_result(problem, evaluation));
  }
  return indented({{"schema_version", "1.0.0"},
                   {"metadata", {{"timeunit", "milliseconds"}}},
                   {"results", results}});
}

}  // namespace tilewright
