// How the commands show a plan, and the configuration that ran.
#pragma once

#include <vector>

#include "cli/table.hpp"
#include "runtime/explain.hpp"
#include "tilewright/context.hpp"
#include "tuner/evaluation_json.hpp"

namespace tilewright {

/// A device, and what was free on it when the command started.
struct Room {
  DeviceInfo device;
  std::size_t free_bytes;
};

std::vector<Row> rows_of(const Explanation& explanation, const Room& room);
Json json_of(const Explanation& explanation, const Room& room);

Row config_row(const Run& run);

/// "9.1 GiB, and the lower bound is 6.7 GiB".
std::string format_traffic(double bytes, double least_bytes);

}  // namespace tilewright
