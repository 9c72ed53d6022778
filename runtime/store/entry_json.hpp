// The JSON form of what `best.json` holds. A problem's or a configuration's keys stand directly in
// the object that holds it. Readers throw on a missing key or a wrong type.
#pragma once

#include "io/json.hpp"
#include "runtime/store/store.hpp"

namespace tilewright {

void to_json(Json& json, const Problem& problem);
void to_json(Json& json, const Config& config);
void to_json(Json& json, const StoredDevice& device);
void to_json(Json& json, const Entry& entry);

void from_json(const Json& json, Problem& problem);
void from_json(const Json& json, Config& config);
void from_json(const Json& json, StoredDevice& device);
void from_json(const Json& json, Entry& entry);

Json json_of(const Value& value);
Json json_of(const Dimensions& dimensions);

// An entry shares these keys with a line of the journal.
void add_timing(Json& json, const Timing& timing);
Timing read_timing(const Json& json);
void add_conditions(Json& json, const std::optional<Conditions>& conditions);
std::optional<Conditions> stored_conditions(const Json& json);
void add_kernels(Json& json, const std::vector<KernelStats>& kernels);
std::vector<KernelStats> stored_kernels(const Json& json);

}  // namespace tilewright
