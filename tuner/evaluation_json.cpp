#include "tuner/evaluation_json.hpp"

namespace tilewright {

NLOHMANN_JSON_SERIALIZE_ENUM(Status, {{Status::failed, "failed"},
                                      {Status::ok, "ok"},
                                      {Status::incorrect, "incorrect"},
                                      {Status::compile_failed, "compile_failed"},
                                      {Status::out_of_memory, "out_of_memory"},
                                      {Status::timed_out, "timed_out"},
                                      {Status::killed, "killed"},
                                      {Status::predicted, "predicted"},
                                      {Status::traced, "traced"},
                                      {Status::verified, "verified"}})

std::string to_string(Status status) { return Json(status); }

void to_json(Json& json, const Evaluation& evaluation) {
  to_json(json, evaluation.config);
  json["status"] = evaluation.status;
  if (evaluation.ok()) {
    add_timing(json, evaluation.timing);
    json["samples_ms"] = evaluation.timing.samples_ms;
  } else if (evaluation.status == Status::predicted) {
    json["predicted_ms"] = evaluation.timing.median_ms;
  } else if (evaluation.status == Status::traced) {
    Json& spans = json["timeline"] = Json::array();
    for (const Span& span : evaluation.timeline)
      spans.push_back({span.stage, span.lane, span.start_ms, span.stop_ms});
  } else if (evaluation.status != Status::verified) {
    json["reason"] = evaluation.reason;
  }
  json["peak_bytes"] = evaluation.peak_bytes;
  json["registers"] = evaluation.registers;
  json["spill_bytes"] = evaluation.spill_bytes;
  if (!evaluation.bottleneck.empty()) json["bottleneck"] = evaluation.bottleneck;
  add_conditions(json, evaluation.conditions);
  if (!evaluation.metrics.empty()) json["metrics"] = evaluation.metrics;
  if (!evaluation.occupancy_limit.empty()) json["occupancy_limit"] = evaluation.occupancy_limit;
  if (!evaluation.code_id.empty()) json["code_id"] = evaluation.code_id;
  if (evaluation.duplicate) json["duplicate"] = true;
  if (evaluation.build_seconds > 0) json["build_s"] = evaluation.build_seconds;
  add_kernels(json, evaluation.kernels);
}

void from_json(const Json& json, Evaluation& evaluation) {
  evaluation.config = json.get<Config>();
  evaluation.status = json.at("status");
  evaluation.reason = json.value("reason", "");
  evaluation.peak_bytes = json.at("peak_bytes");
  evaluation.registers = json.at("registers");
  evaluation.spill_bytes = json.at("spill_bytes");
  evaluation.bottleneck = json.value("bottleneck", "");
  evaluation.conditions = stored_conditions(json);
  evaluation.metrics = json.value("metrics", Metrics());
  evaluation.occupancy_limit = json.value("occupancy_limit", "");
  evaluation.code_id = json.value("code_id", "");
  evaluation.duplicate = json.value("duplicate", false);
  evaluation.build_seconds = json.value("build_s", 0.0);
  evaluation.kernels = stored_kernels(json);
  if (evaluation.ok()) evaluation.timing = read_timing(json);
  evaluation.timing.samples_ms = json.value("samples_ms", std::vector<double>());
  if (evaluation.status == Status::predicted) evaluation.timing.median_ms = json.at("predicted_ms");
  for (const Json& span : json.value("timeline", Json::array()))
    evaluation.timeline.push_back({span.at(0), span.at(1), span.at(2), span.at(3)});
}

void to_json(Json& json, const History& history) {
  json = {{"setup_s", history.setup_seconds},
          {"measuring_s", history.measuring_seconds},
          {"waiting_s", history.waiting_seconds},
          {"final_s", history.final_seconds},
          {"compilers_s", history.compiler_seconds},
          {"model_s", history.model_seconds},
          {"best_ms_by_second", history.best_ms_by_second}};
}

void from_json(const Json& json, History& history) {
  history = {json.at("setup_s"),          json.at("measuring_s"), json.at("waiting_s"),
             json.at("final_s"),          json.at("compilers_s"), json.at("model_s"),
             json.at("best_ms_by_second")};
}

}  // namespace tilewright
