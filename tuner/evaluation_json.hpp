// The JSON form of an evaluation, shared by the journal, the workers and `--json`.
#pragma once

#include "runtime/store/entry_json.hpp"
#include "tuner/evaluation.hpp"
#include "tuner/history.hpp"

namespace tilewright {

void to_json(Json& json, const Evaluation& evaluation);
void from_json(const Json& json, Evaluation& evaluation);
void to_json(Json& json, const History& history);
void from_json(const Json& json, History& history);

}  // namespace tilewright
