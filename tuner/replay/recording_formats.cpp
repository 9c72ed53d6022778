#include "tuner/replay/recording_formats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <regex>

#include "tilewright/error.hpp"
#include "tuner/evaluation_json.hpp"

namespace tilewright {
namespace {

Value value_of(const Foreign& json) {
  if (json.is_boolean()) return json == true ? 1 : 0;
  return parse_value(json.is_string() ? json.get<std::string>() : json.dump());
}

/// Normalizes a key, so that `TimeUnit`, `timeunit` and `time_unit` compare equal.
std::string folded(std::string_view text) {
  std::string plain;
  for (const unsigned char letter : text) {
    if (letter != '_' && letter != ' ') plain += static_cast<char>(std::tolower(letter));
  }
  return plain;
}

/// Null if the object has no such key, in any spelling.
const Foreign& member(const Foreign& object, std::string_view folded_key) {
  static const Foreign missing;
  for (const auto& [key, value] : object.items()) {
    if (folded(key) == folded_key) return value;
  }
  return missing;
}

std::string text_of(const Foreign& json) { return json.is_null() ? "" : json.get<std::string>(); }

std::optional<double> milliseconds_in(std::string_view unit) {
  // Kernel Tuner writes "miliseconds". The micro sign and the Greek mu look alike.
  static const std::pair<std::regex, double> units[] = {
      {std::regex("s|sec(ond)?s?"), 1e3},
      {std::regex("ms|(m|mill?i)sec(ond)?s?"), 1},
      {std::regex("(u|\u00b5|\u03bc|micro)(s|sec(ond)?s?)"), 1e-3},
      {std::regex("ns|(n|nano)sec(ond)?s?"), 1e-6}};
  for (const auto& [pattern, milliseconds] : units) {
    if (std::regex_match(folded(unit), pattern)) return milliseconds;
  }
  return std::nullopt;
}

double require_unit(std::string_view unit) {
  if (const std::optional<double> milliseconds = milliseconds_in(unit)) return *milliseconds;
  throw InputError(fmt::format("'{:.40}' is not a unit of time: use s, ms, us or ns", unit));
}

/// The default time unit, in ms: the file's own, or else the first that a measurement names.
double usual_unit_ms(const Foreign& file) {
  const std::string unit = text_of(member(member(file, "metadata"), "timeunit"));
  if (!unit.empty()) return require_unit(unit);
  for (const Foreign& result : member(file, "results")) {
    for (const Foreign& measured : member(result, "measurements")) {
      if (const std::optional<double> own = milliseconds_in(text_of(member(measured, "unit"))))
        return *own;
    }
  }
  return 1;
}

/// A list of times gives its mean. Anything but a number gives 0.
double number_of(const Foreign& time) {
  if (time.is_number()) return time;
  if (!time.is_array()) {
    double number = 0;
    return time.is_string() && read_number(text_of(time), number) == std::errc{} ? number : 0;
  }
  double mean = 0;
  for (const Foreign& run : time) {
    if (run.is_array() || number_of(run) <= 0) return 0;
    mean += number_of(run) / static_cast<double>(time.size());
  }
  return mean;
}

/// Sets the time. Tuners record a failure as a word, as null, or in older caches as a huge number.
Evaluation with_time(Evaluation evaluation, const Foreign& time, double unit_ms) {
  const double number = number_of(time);
  if (evaluation.ok() && number > 0 && number < 1e19) {
    evaluation.timing = summarise({number * unit_ms});
  } else if (evaluation.ok()) {
    const bool uncompiled = time.is_string() && text_of(time).starts_with("Compil");
    evaluation.status = uncompiled ? Status::compile_failed : Status::failed;
  }
  return evaluation;
}

[[noreturn]] void refuse_untimed(const Foreign& objective) {
  throw InputError(fmt::format(
      "it records no times{}: tune again, and record the time",
      objective.is_null() ? "" : fmt::format(", and its objective is {:.80}", objective.dump())));
}

constexpr std::pair<Status, std::string_view> invalidities[] = {{Status::ok, "correct"},
                                                                {Status::incorrect, "correctness"},
                                                                {Status::compile_failed, "compile"},
                                                                {Status::timed_out, "timeout"},
                                                                {Status::failed, "runtime"}};

/// The measurement of the kernel's time, or null. An objective that is a time comes first.
const Foreign* timed_measurement(const Foreign& result) {
  const Foreign& objectives = member(result, "objectives");
  const double runs = number_of(member(member(result, "times"), "runtimes"));
  const Foreign* by_name = nullptr;
  const Foreign* by_value = nullptr;  // One that equals the mean runtime, whatever its name.
  for (const Foreign& measured : member(result, "measurements")) {
    const Foreign& name = member(measured, "name");
    if (milliseconds_in(text_of(member(measured, "unit")))) {
      if (std::ranges::find(objectives, name) != objectives.end()) return &measured;
      if (std::abs(number_of(member(measured, "value")) - runs) < 0.01 * runs) by_value = &measured;
    }
    const std::string word = folded(text_of(name));
    if (word == "time" || word == "totalduration") by_name = &measured;
  }
  return by_name != nullptr ? by_name : by_value;
}

/// The configuration and status of a T4 result, without its time.
Evaluation t4_verdict(const Foreign& result) {
  Evaluation evaluation = {.config = {result.value("variant", "")}, .status = Status::failed};
  for (const auto& [name, value] : result.at("configuration").items())
    evaluation.config.values[name] = value_of(value);
  for (const auto& [status, word] : invalidities) {
    if (result.value("invalidity", "correct") == word) evaluation.status = status;
  }
  if (evaluation.ok() && result.contains("correctness") &&
      value_of(result["correctness"]) == Value(0))
    evaluation.status = Status::incorrect;
  return evaluation;
}

Recordings read_t4(const Foreign& file) {
  const double usual_ms = usual_unit_ms(file);
  Recordings recordings;
  const Foreign* untimed = nullptr;
  bool any_timed = false;
  for (const Foreign& result : file.at("results")) {
    if (result.value("invalidity", "") == "constraints") continue;
    Evaluation evaluation = t4_verdict(result);
    // The schema has the second name, and Kernel Tuner writes the first.
    for (const char* name : {"compilation", "compilationtime"})
      evaluation.build_seconds += number_of(member(member(result, "times"), name)) * usual_ms / 1e3;
    if (evaluation.ok()) {
      const Foreign* const measured = timed_measurement(result);
      const Foreign& time =
          measured != nullptr ? measured->at("value") : member(member(result, "times"), "runtimes");
      const std::string unit = measured != nullptr ? text_of(member(*measured, "unit")) : "";
      evaluation = with_time(evaluation, time, unit.empty() ? usual_ms : require_unit(unit));
      if (time.empty()) untimed = &result;
      any_timed = any_timed || evaluation.ok();
    }
    recordings[result.value("problem", "")].push_back(std::move(evaluation));
  }
  if (untimed != nullptr && !any_timed) refuse_untimed(member(*untimed, "objectives"));
  return recordings;
}

Status ktt_status(const std::string& word) {
  if (word == "Ok") return Status::ok;
  if (word == "ValidationFailed") return Status::incorrect;
  return word == "CompilationFailed" ? Status::compile_failed : Status::failed;
}

/// Reads KTT's JSON results. Each kernel becomes a separate problem.
Recordings read_ktt(const Foreign& file) {
  const double unit_ms = usual_unit_ms(file);
  Recordings recordings;
  for (const Foreign& result : file.at("Results")) {
    Evaluation evaluation = {.status = ktt_status(result.at("Status"))};
    for (const Foreign& pair : result.at("Configuration"))
      evaluation.config.values[pair.at("Name")] = value_of(pair.at("Value"));
    if (evaluation.ok()) evaluation = with_time(evaluation, result.at("TotalDuration"), unit_ms);
    for (const Foreign& launch : member(result, "computationresults"))
      evaluation.build_seconds += number_of(member(launch, "compilationoverhead")) * unit_ms / 1e3;
    recordings[result.value("KernelName", "")].push_back(std::move(evaluation));
  }
  if (recordings.size() == 1) return {{"", std::move(recordings.begin()->second)}};
  return recordings;
}

/// Reads a Kernel Tuner cache, whose times are always in milliseconds.
Recordings read_cache(const Foreign& file) {
  Recordings recordings;
  bool any_timed = false;
  for (const Foreign& entry : file.at("cache")) {
    Evaluation evaluation;
    for (const std::string name : file.at("tune_params_keys"))
      evaluation.config.values[name] = value_of(entry.at(name));
    any_timed = any_timed || entry.contains("time");
    evaluation.build_seconds = number_of(entry.value("compile_time", Foreign())) / 1e3;
    recordings[""].push_back(with_time(evaluation, entry.value("time", Foreign()), 1));
  }
  if (!recordings.empty() && !any_timed) refuse_untimed(member(file, "objective"));
  return recordings;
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
  if (evaluation.build_seconds > 0)
    result["times"]["compilation_time"] = 1e3 * evaluation.build_seconds;
  if (evaluation.ok()) {
    result["measurements"].push_back(
        {{"name", "time"}, {"value", evaluation.timing.median_ms}, {"unit", "ms"}});
    if (const auto energy = evaluation.metrics.find(metric::energy);
        energy != evaluation.metrics.end())
      result["measurements"].push_back(
          {{"name", "energy"}, {"value", energy->second}, {"unit", "J"}});
  } else {
    result["reason"] = evaluation.reason;
  }
  return result;
}

}  // namespace

Recordings recordings_in(const Foreign& file) {
  if (file.contains("results")) return read_t4(file);
  if (file.contains("Results")) return read_ktt(file);
  return file.contains("cache") ? read_cache(file) : Recordings();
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
