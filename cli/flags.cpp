#include "cli/flags.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kernels/operations.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

/// `--x a,b --x c` gives a, b and c.
std::vector<std::string> items(const std::vector<std::string>& lists) {
  std::vector<std::string> all;
  for (const std::string& list : lists)
    std::ranges::move(split(list, ','), std::back_inserter(all));
  return all;
}

void append(Command& command, const std::vector<Option>& options) {
  command.options.insert(command.options.end(), options.begin(), options.end());
}

}  // namespace

void CommonFlags::add_to(Command& command) {
  append(command, {{"--device", &device, "A GPU's number, or cpu. Default: GPU 0, or else the CPU"},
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
  append(command, {{"--variant", &variants, "Only these variants: NAME,..."},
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

void ProblemFlags::add_to(Command& command) {
  append(command, {{"op", &op, "transpose, transpose-inplace or gemm"},
                   {"--shape", &shape, "ROWSxCOLS, or MxNxK for gemm. One number gives a square"},
                   {"--dtype", &dtype, "u8, f16, bf16, f32 (the default), f64 or c128"},
                   {"--data", &data, "Where the matrices are: device, pinned or pageable"},
                   {"--memory-limit", &limits,
                    "Device memory that a call may use, such as 256MiB. Without "
                    "--data, it means pinned data"}});
}

const MatrixOperation& ProblemFlags::operation() const {
  if (!op) throw InputError("no operation was named: add transpose, transpose-inplace or gemm");
  return find_matrix_operation(*op);
}

std::vector<Problem> ProblemFlags::problems(const DeviceInfo& device,
                                            const Selection& selection) const {
  Problem problem = {.op = operation().name(), .dtype = dtype.value_or("")};
  if (shape) problem.shape = parse_shape(*shape);
  if (!limits.empty() || selection.values.contains("streams")) problem.data = Place::pinned;
  if (data) problem.data = parse_place(*data);

  if (limits.empty()) return {operation().complete(problem, device)};
  std::vector<Problem> all;
  for (const std::string& limit : items(limits)) {
    problem.memory_limit = parse_bytes(limit);
    all.push_back(operation().complete(problem, device));
  }
  return all;
}

Problem ProblemFlags::only_problem(const DeviceInfo& device, const Selection& selection) const {
  const std::vector<Problem> all = problems(device, selection);
  if (all.size() > 1) throw InputError("only `tune` takes several limits: give one --memory-limit");
  return all.front();
}

Option configs_option(Text& target) {
  return {"--configs", &target, "A best.json, or its folder, to look in before your store"};
}

}  // namespace tilewright
