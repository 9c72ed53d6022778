#include "tuner/worker/protocol.hpp"

#include "device/compiler.hpp"
#include "tilewright/error.hpp"
#include "tuner/evaluation_json.hpp"
#include "tuner/measure/workload.hpp"

namespace tilewright {
namespace {

template <class Exception>
bool is(const std::exception& error) {
  return dynamic_cast<const Exception*>(&error) != nullptr;
}

}  // namespace

void to_json(Json& json, const Trial& trial) {
  json = trial.config;
  json.update({{"source_hash", trial.source_hash}, {"inputs_hash", trial.inputs_hash}});
}

void from_json(const Json& json, Trial& trial) {
  trial = {json.get<Config>(), json.at("source_hash"), json.at("inputs_hash")};
}

// Both ends come from one build, so an enum may travel as its number.
std::string encode(const Envelope& envelope) {
  const auto& [request, options, device, capability] = envelope;
  return one_line({{"action", request.action},
                   {"problem", request.problem.op.empty() ? Json() : Json(request.problem)},
                   {"trials", request.trials},
                   {"prune_above_ms", request.prune_above_ms},
                   {"sizes", request.sizes},
                   {"quorum", request.quorum},
                   {"build_id", request.build_id},
                   {"seconds", request.seconds},
                   {"idle_workers", request.idle_workers},
                   {"command", options.command},
                   {"timeout_seconds", options.timeout_seconds},
                   {"cache", to_string(options.cache)},
                   {"own_processes", options.own_processes},
                   {"device", device},
                   {"capability", capability}});
}

Envelope decode_request(std::string_view line) {
  const Json json = Json::parse(line);
  const Json& problem = json.at("problem");
  return {.request = {.action = json.at("action"),
                      .problem = problem.is_null() ? Problem() : problem.get<Problem>(),
                      .trials = json.at("trials"),
                      .prune_above_ms = json.at("prune_above_ms"),
                      .sizes = json.at("sizes"),
                      .quorum = json.at("quorum"),
                      .build_id = json.at("build_id"),
                      .seconds = json.at("seconds"),
                      .idle_workers = json.at("idle_workers")},
          .options = {.command = json.at("command"),
                      // JSON has no infinity, and writes it as null.
                      .timeout_seconds = json.at("timeout_seconds").is_null()
                                             ? std::numeric_limits<double>::infinity()
                                             : json.at("timeout_seconds").get<double>(),
                      .cache = parse_cache(json.at("cache").get<std::string>()),
                      .own_processes = json.at("own_processes")},
          .device = json.at("device"),
          .capability = json.at("capability")};
}

std::string encode(const TrialResult& result) {
  Json json = {{"evaluations", result.evaluations},

               {"dissenters", result.dissenters},

               {"free_bytes", result.free_bytes},   {"data_seconds", result.data_seconds},
               {"action", result.action},           {"build_id", result.build_id},
               {"seconds", result.seconds}};
  if (const std::optional<Build>& build = result.build)
    json["build"] =
        Json::array({build->code_hash, build->registers, build->spill_bytes, build->shared_bytes});
  if (result.ceiling)
    json["ceiling"] = Json::array({result.ceiling->name, result.ceiling->time_ms});
  if (result.failure) json["failure"] = {result.failure->kind, result.failure->message};
  return one_line(json);
}

TrialResult decode_result(std::string_view line) {
  const Json json = Json::parse(line);

  TrialResult result = {.evaluations = json.at("evaluations"),

                        .dissenters = json.at("dissenters"),

                        .free_bytes = json.at("free_bytes"),
                        .data_seconds = json.at("data_seconds"),
                        .action = json.at("action"),
                        .build_id = json.at("build_id"),
                        .seconds = json.at("seconds")};
  if (const auto build = json.find("build"); build != json.end())
    result.build = {build->at(0), build->at(1), build->at(2), build->at(3)};
  if (json.contains("ceiling")) result.ceiling = {json["ceiling"].at(0), json["ceiling"].at(1)};
  if (json.contains("failure")) result.failure = {json["failure"].at(0), json["failure"].at(1)};
  return result;
}

Failure Failure::of(const std::exception& error) {
  if (is<OutOfMemory>(error) || is<std::bad_alloc>(error))
    return {Kind::out_of_memory, error.what()};
  if (is<SourceChanged>(error)) return {Kind::killed, error.what()};
  if (is<VacuousCheck>(error)) return {Kind::vacuous_check, error.what()};
  return {is<InputError>(error) ? Kind::input : Kind::other, error.what()};
}

void Failure::rethrow() const {
  switch (kind) {
    case Kind::input:
      throw InputError(message);
    case Kind::out_of_memory:
      throw OutOfMemory(message);

    case Kind::vacuous_check:
      throw VacuousCheck(message);
    default:
      throw Error(message);
  }
}

Evaluation Failure::verdict(const Config& config, Status otherwise) const {
  Status status = otherwise;
  if (kind == Kind::timed_out) status = Status::timed_out;
  if (kind == Kind::killed) status = Status::killed;
  if (kind == Kind::out_of_memory) status = Status::out_of_memory;
  return {.config = config, .status = status, .reason = message};
}

}  // namespace tilewright
