#include "cli/flags.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tilewright/error.hpp"

namespace tilewright {

std::vector<std::string> items(const std::vector<std::string>& lists) {
  std::vector<std::string> all;
  for (const std::string& list : lists)
    std::ranges::move(split(list, ','), std::back_inserter(all));
  return all;
}

void CommonFlags::add_to(Command& command) {
  command.add({{"--device", &device, "A GPU's number, or cpu. Default: GPU 0, or else the CPU"},
               {"--json", &json, "Print one JSON document"}});
}

DeviceInfo CommonFlags::choose_device() const {
  return describe_device(parse_device(device.value_or("")));
}

std::string CommonFlags::device_line(const DeviceInfo& chosen) const {
  if (chosen.is_gpu()) return chosen.name + " (" + chosen.architecture() + ")";
  return chosen.name + (device ? "" : ", because no GPU was found");
}

void SelectionFlags::add_to(Command& command) {
  command.add({{"--variant", &variants, "Only these variants: NAME,..."},
               {"--set", &assignments, "Values for parameters: tile=32,64,threads=256"},
               {"--streams", &streams, "Stream counts for host data, up to 16: 1,2,4"}});
}

Selection SelectionFlags::selection() const {
  Selection result = {.variants = items(variants)};
  for (const std::string& text : assignments) result.set(text);
  for (const std::string& count : items(streams)) {
    if (parse_integer(count) < 1 || parse_integer(count) > most_streams) {
      throw InputError(
          fmt::format("--streams has {}: give counts from 1 to {}", count, most_streams));
    }
    result.set("streams=" + count);
  }
  return result;
}

Objective objective_of(const Text& flag) { return parse_objective(flag.value_or("time")); }

Option arguments_option(std::vector<std::string>& target) {
  return {"--arg", &target, "For map: a number for the function's next argument. It may repeat"};
}

Option configs_option(Text& target) {
  return {"--configs", &target, "A best.json, or its folder, to look in beside your store"};
}

}  // namespace tilewright
