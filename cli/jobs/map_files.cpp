#include <fmt/format.h>

#include <algorithm>
#include <regex>

#include "cli/jobs/jobs.hpp"
#include "kernels/map/detail/operation.hpp"
#include "kernels/map/detail/plan.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

constexpr std::size_t longest_run = 128 * mib;  // A longer one only delays the first write.

std::string default_output_type(const CheckedFunction& function) {
  const MapType& out = function.signature.out;
  // A struct that holds one __half must not be saved as V2, which stands for bfloat16.
  const auto is_float = [](const auto& field) { return field.kind == FieldKind::floating; };
  if (out.bytes == 2 && !function.out.fields.empty() &&
      std::ranges::all_of(function.out.fields, is_float))
    return "<f2";
  return fmt::format("{}{}{}", out.kind == 'V' || out.bytes == 1 ? '|' : '<',
                     static_cast<char>(out.kind), out.bytes);
}

NpyType output_type(const CheckedFunction& function, const std::optional<std::string>& asked) {
  const MapType& out = function.signature.out;
  std::string text = asked.value_or(default_output_type(function));
  if (std::smatch name;
      std::regex_match(text, name, std::regex("(float|int|uint|complex)([0-9]{1,3})"))) {
    text = fmt::format("<{}{}", text[0], std::stoi(name[2]) / 8);
  }
  if (!text.starts_with('[')) text = fmt::format("'{}'", text);
  NpyType type;
  try {
    type = parse_npy_type(text);
  } catch (const InputError& error) {
    throw InputError(fmt::format(
        "--out-dtype is not like float16, <f2 or [('x', '<f4'), ('n', '<i4')]: {}", error.what()));
  }
  const std::optional<std::string> fault =
      type.bytes != out.bytes ? "their sizes differ"
      : type.big_endian       ? "it is big-endian"
                              : mismatch(function.out, layout_of(type, "--out-dtype"));
  if (fault) {
    throw InputError(
        fmt::format("the function {} returns {}, and --out-dtype is {}: {}: give the same type",
                    function.name, describe(out), text, *fault));
  }
  type.utf8 = true;
  return type;
}

}  // namespace

void plan_map(FileJob& job, const MapRequest& request) {
  const auto operation = std::make_shared<MapOperation>(
      check_function(read_function(request.function), job.device().capability));
  const CheckedFunction& function = operation->function();
  const NpyFile& array = job.open(request.input);
  job.protect(request.function);
  job.protect(request.input);
  function.require_input(array);
  Arguments whole = operation->arguments({.shape = {array.header.elements()}});
  whole.scalars = function.scalars(request.arguments);
  const NpyHeader header = {output_type(function, request.output_type), array.header.fortran_order,
                            array.header.shape};
  operation->require_runnable(job.device());

  const FileMatrix output = job.output(header, whole.output(), 1);
  if (whole.output().rows == 0) return;
  const std::size_t limit = job.limit_to_divide(whole.bytes());
  const Budget budget = {whole, limit, pass_streams,
                         static_cast<Index>(std::min(limit / pass_streams, longest_run) / kib)};
  job.add_on_device({"map",
                     std::make_unique<SlabPlan>(map_plan(budget)),
                     {matrix_in(array, whole[0], 1)},
                     output},
                    operation, function.name);
}

}  // namespace tilewright
