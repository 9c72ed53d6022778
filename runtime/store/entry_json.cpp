#include "runtime/store/entry_json.hpp"

#include <fmt/format.h>

#include <cmath>

#include "tilewright/error.hpp"

namespace tilewright {

namespace {

/// The library's own conversion would turn 64.5 into 64, and -1 into a huge size.
std::int64_t whole(const Json& json, std::string_view what, double least = 0) {
  const double value = json.is_number() ? json.get<double>() : NAN;
  if (value >= least && value < 0x1p63 && value == std::floor(value))
    return json.get<std::int64_t>();
  throw InputError(fmt::format("{} is not a possible value of \"{}\"",
                               json.is_structured() ? json.type_name() : one_line(json), what));
}

Value value_of(const Json& json, std::string_view name) {
  if (json.is_string()) return json.get<std::string>();
  if (json.is_number_float()) return json.get<double>();
  return whole(json, name, -0x1p63);
}

Shape shape_of(const Json& json, std::string_view what) {
  Shape shape;
  for (const Json& side : json.get_ref<const Json::array_t&>()) shape.push_back(whole(side, what));
  return shape;
}

Json json_of(const KernelRecord& record) {
  Json json = {{"name", record.name},
               {"file", record.file},
               {"arguments", record.arguments},
               {"scalars", record.scalars},
               {"options", record.options},
               {"lineage", record.lineage},
               {"inputs_hash", record.inputs_hash},
               {"default", record.default_config}};
  if (!record.cluster.empty()) json["cluster"] = record.cluster;
  if (record.cooperative) json["cooperative"] = true;
  if (record.multiprocessors > 0) json["multiprocessors"] = record.multiprocessors;
  if (!record.constants.empty()) json["constants"] = record.constants;
  if (const std::optional<LaunchFormula>& formula = record.formula) {
    Json lists = Json::object();
    for (const auto& [name, values] : formula->lists) {
      for (const Value& value : values) lists[name].push_back(tilewright::json_of(value));
    }
    json["formula"] = {{"grid", formula->grid},
                       {"block", formula->block},
                       {"shared_bytes", formula->shared_bytes},
                       {"conditions", formula->conditions},
                       {"lists", lists}};
  }
  return json;
}

KernelRecord read_record(const Json& json) {
  KernelRecord record = {json.at("name"),        json.at("file"),    json.at("arguments"),
                         json.at("scalars"),     json.at("options"), json.at("lineage"),
                         json.at("inputs_hash"), json.at("default")};
  record.cluster = json.value("cluster", record.cluster);
  record.cooperative = json.value("cooperative", false);
  record.multiprocessors = json.value("multiprocessors", 0);
  record.constants = json.value("constants", record.constants);
  if (!json.contains("formula")) return record;
  const Json& formula = json["formula"];
  record.formula = {formula.at("grid"), formula.at("block"), formula.at("shared_bytes"),
                    formula.at("conditions")};
  for (const auto& [name, values] : formula.at("lists").items()) {
    for (const Json& value : values) record.formula->lists[name].push_back(value_of(value, name));
  }
  return record;
}

}  // namespace

void add_timing(Json& json, const Timing& timing) {
  json["time_ms"] = timing.median_ms;
  json["interval_ms"] = {timing.low_ms, timing.high_ms};
  json["samples"] = timing.samples;
}

Timing read_timing(const Json& json) {
  Timing timing = {.median_ms = json.at("time_ms"),
                   .low_ms = json.at("interval_ms").at(0),
                   .high_ms = json.at("interval_ms").at(1),
                   .samples = static_cast<int>(whole(json.at("samples"), "samples"))};
  if (timing.median_ms < 0) throw InputError("\"time_ms\" is negative");
  return timing;
}

void add_conditions(Json& json, const std::optional<Conditions>& conditions) {
  if (!conditions) return;
  json["disturbed"] = conditions->disturbed();
  json["conditions"] = {{"sm_mhz", conditions->sm_mhz},
                        {"memory_mhz", conditions->memory_mhz},
                        {"throttling", conditions->throttling},
                        {"other_processes", conditions->other_processes}};
}

std::optional<Conditions> stored_conditions(const Json& json) {
  if (!json.contains("conditions")) return std::nullopt;
  const Json& own = json["conditions"];
  return Conditions{own.at("sm_mhz"), own.at("memory_mhz"), own.at("throttling"),
                    own.at("other_processes")};
}

void add_kernels(Json& json, const std::vector<KernelStats>& kernels) {
  for (const KernelStats& kernel : kernels) {
    json["kernels"].push_back({{"name", kernel.name},
                               {"launches", kernel.launches},
                               {"time_ms", kernel.time_ms},
                               {"registers", kernel.registers},
                               {"shared_bytes", kernel.shared_bytes},
                               {"in_objective", kernel.in_objective}});
  }
}

std::vector<KernelStats> stored_kernels(const Json& json) {
  std::vector<KernelStats> kernels;
  for (const Json& one : json.value("kernels", Json::array())) {
    kernels.push_back({one.at("name"), whole(one.at("launches"), "launches"), one.at("time_ms"),
                       one.at("registers"), whole(one.at("shared_bytes"), "shared_bytes"),
                       one.at("in_objective")});
  }
  return kernels;
}

void to_json(Json& json, const Problem& problem) {
  json["op"] = problem.op;
  json["dtype"] = problem.dtype;
  json["shape"] = problem.shape;
  if (!problem.axes.empty()) json["axes"] = problem.axes;
  json["data"] = to_string(problem.data);
  json["memory_limit"] = problem.memory_limit ? Json(*problem.memory_limit) : Json();
  if (problem.objective != Objective::time) json["objective"] = to_string(problem.objective);
}

void from_json(const Json& json, Problem& problem) {
  problem = {.op = json.at("op"),
             .dtype = json.at("dtype"),
             .data = parse_place(json.at("data").get<std::string>())};
  problem.shape = shape_of(json.at("shape"), "shape");
  problem.axes = json.value("axes", std::vector<int>());
  const Json& limit = json.at("memory_limit");
  if (!limit.is_null()) problem.memory_limit = whole(limit, "memory_limit", 1);
  problem.objective = parse_objective(json.value("objective", "time"));
}

void to_json(Json& json, const Config& config) {
  json["variant"] = config.variant;
  json["config"] = Json::object();
  for (const auto& [name, value] : config.values) json["config"][name] = json_of(value);
}

void from_json(const Json& json, Config& config) {
  config = {.variant = json.at("variant")};
  for (const auto& [name, value] : json.at("config").get_ref<const Json::object_t&>()) {
    config.values[name] = value_of(value, name);
  }
}

void to_json(Json& json, const StoredDevice& device) {
  json = {{"name", device.name},
          {"architecture", device.architecture},
          {"driver", device.driver},
          {"toolkit", device.toolkit}};
}

void from_json(const Json& json, StoredDevice& device) {
  device = {json.at("name"), json.at("architecture"), json.at("driver"), json.at("toolkit")};
}

void to_json(Json& json, const Entry& entry) {
  to_json(json, entry.problem);
  to_json(json, entry.config);
  add_timing(json, entry.timing);
  if (!entry.metrics.empty()) json["metrics"] = entry.metrics;
  json["peak_bytes"] = entry.peak_bytes;
  json["ceiling"] = entry.ceiling.name;
  json["ceiling_ms"] = entry.ceiling.time_ms;
  json["source_hash"] = entry.source_hash;
  json["toolchain"] = entry.toolchain;
  json["timing"] = to_string(entry.cache);
  add_conditions(json, entry.conditions);
  if (entry.dimensions) json["launch"] = json_of(*entry.dimensions);
  if (!entry.macros.empty()) json["macros"] = entry.macros;
  if (!entry.reference.empty()) json["reference"] = entry.reference;
  if (!entry.own.empty()) json["own"] = entry.own.front();
  if (entry.reused) json["reused"] = true;
  if (const std::optional<Fingerprint>& print = entry.fingerprint) {
    json["fingerprint"] = {{"capability", print->capability},
                           {"source", print->source},
                           {"code", print->code},
                           {"launches", print->launches}};
  }
  if (entry.kernel) json["kernel"] = json_of(*entry.kernel);
  if (entry.ragged) json["ragged"] = true;
  if (!entry.wrong_at.empty()) json["wrong_at"] = entry.wrong_at;
  if (entry.default_rejected) json["default_rejected"] = true;
  if (entry.superseded) json["superseded"] = true;
  add_kernels(json, entry.kernels);
}

void from_json(const Json& json, Entry& entry) {
  entry = {.problem = json.get<Problem>(),
           .config = json.get<Config>(),
           .timing = read_timing(json),
           .peak_bytes = static_cast<std::size_t>(whole(json.at("peak_bytes"), "peak_bytes")),
           .ceiling = {json.at("ceiling"), json.at("ceiling_ms")},
           .source_hash = json.at("source_hash"),
           .toolchain = json.at("toolchain"),
           .cache = parse_cache(json.value("timing", "cold")),
           .conditions = stored_conditions(json),
           .macros = json.value("macros", std::map<std::string, std::string>()),
           .reference = json.value("reference", ""),
           .reused = json.value("reused", false),
           .metrics = json.value("metrics", Metrics()),
           .ragged = json.value("ragged", false),
           .default_rejected = json.value("default_rejected", false),
           .superseded = json.value("superseded", false),
           .kernels = stored_kernels(json)};
  if (json.contains("fingerprint")) {
    const Json& print = json["fingerprint"];
    entry.fingerprint = {print.at("capability"), print.at("source"), print.at("code"),
                         print.at("launches")};
  }
  if (json.contains("kernel")) entry.kernel = read_record(json["kernel"]);
  for (const Json& size : json.value("wrong_at", Json::array()))
    entry.wrong_at.push_back(shape_of(size, "wrong_at"));
  if (json.contains("launch")) {
    const Json& launch = json["launch"];
    entry.dimensions = {launch.at("grid"), launch.at("block"), launch.at("shared_bytes"),
                        launch.value("cluster", Dimensions().cluster)};
  }
  for (auto& [name, value] : entry.config.values) {
    if (!entry.dimensions && entry.kernels.empty())
      value = whole(json_of(value), name, -0x1p63);  // Only users' code has non-integers.
  }
  if (!json.contains("own")) return;
  if (json["own"].contains("own")) throw InputError("\"own\" has another within it");
  entry.own = {json["own"].get<Entry>()};
}

Json json_of(const Value& value) {
  return std::visit([](const auto& held) { return Json(held); }, value);
}

Json json_of(const Dimensions& dimensions) {
  Json json = {{"grid", dimensions.grid},
               {"block", dimensions.block},
               {"shared_bytes", dimensions.shared_bytes}};
  if (dimensions.cluster[0] != 0) json["cluster"] = dimensions.cluster;
  return json;
}

}  // namespace tilewright
