#include "cli/explanation.hpp"

#include <fmt/format.h>

namespace tilewright {

std::vector<Row> rows_of(const Explanation& explanation, const Room& room) {
  std::vector<Row> rows = {
      {"resident run needs", format_bytes(explanation.resident_bytes)},
      {"device has", fmt::format("{} free of {}", format_bytes(room.free_bytes),
                                 format_bytes(room.device.total_bytes))},
      {"config", to_string(explanation.config)},
      {"plan", explanation.plan},
      {"peak memory", format_bytes(explanation.peak_bytes)}};
  if (explanation.pcie_bytes > 0) {
    rows.push_back(
        {"link moves", format_traffic(explanation.pcie_bytes, explanation.least_pcie_bytes)});
  }
  return rows;
}

Json json_of(const Explanation& explanation, const Room& room) {
  Json json = explanation.config;
  json.update({{"resident_bytes", explanation.resident_bytes},
               {"free_bytes", room.free_bytes},
               {"total_bytes", room.device.total_bytes},
               {"plan", explanation.plan},
               {"peak_bytes", explanation.peak_bytes},
               {"link_bytes", explanation.pcie_bytes},
               {"least_link_bytes", explanation.least_pcie_bytes}});
  return json;
}

Row config_row(const Run& run) {
  return {"config",
          fmt::format("{} {} (match: {})", run.variant, run.config, to_string(run.match))};
}

std::string format_traffic(double bytes, double least_bytes) {
  const auto text = [](double count) {
    return format_bytes(static_cast<std::size_t>(std::min(count, 0x1p63)));
  };
  return fmt::format("{}, and the lower bound is {}", text(bytes), text(least_bytes));
}

}  // namespace tilewright
