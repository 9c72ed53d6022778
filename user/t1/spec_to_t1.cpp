#include "user/t1/spec_to_t1.hpp"

#include <fmt/format.h>

#include "tilewright/error.hpp"
#include "user/streaming/declarations.hpp"
#include "user/streaming/reduction.hpp"
#include "user/t1/signature.hpp"

namespace tilewright {
namespace {

using detail::Passing;

MemoryFile copy_of(const detail::Bytes& bytes) {
  if (bytes.count == 0) return {};
  return MemoryFile({static_cast<const char*>(bytes.data), bytes.count * bytes.element_bytes});
}

Json sides(const std::vector<std::string>& expressions, std::string_view what) {
  if (expressions.empty() || expressions.size() > 3)
    throw InputError(fmt::format("a kernel's {} must have one to three sides", what));
  Json json;
  for (std::size_t i = 0; i < expressions.size(); ++i)
    json[std::string(1, "XYZ"[i])] = expressions[i];
  return json;
}

std::string type_name(const detail::Bytes& shape) {
  if (shape.kind == 'V' || shape.element_bytes > 8) return "custom";
  return to_string(ArgumentType{shape.element_bytes, false, shape.kind, shape.element_bytes});
}

void add_argument(Json& kernel, const detail::ArgumentCopy& copy, std::string name,
                  const TuneOptions& options) {
  if (name.empty()) name = fmt::format("argument {}", kernel["Arguments"].size() + 1);
  const bool starts_empty = copy.initial.path().empty();
  kernel["Arguments"].push_back({{"Name", name},
                                 {"Type", type_name(copy.shape)},
                                 {"TypeSize", copy.shape.element_bytes},
                                 {"Size", copy.shape.count},
                                 {"MemoryType", copy.passing == Passing::scalar     ? "Scalar"
                                                : copy.passing == Passing::constant ? "Symbol"
                                                                                    : "Vector"},
                                 {"AccessType", copy.passing != Passing::output ? "ReadOnly"
                                                : starts_empty                  ? "WriteOnly"
                                                                                : "ReadWrite"},
                                 {"FillType", starts_empty ? "Poison" : "BinaryRaw"},
                                 {"DataSource", copy.initial.path()}});
  if (copy.passing != Passing::output) return;
  const bool real = std::string_view("fBEF").find(copy.shape.kind) != std::string_view::npos;
  kernel["ReferenceArguments"].push_back(
      {{"TargetName", name},
       {"FillType", "BinaryRaw"},
       {"DataSource", copy.expected.path()},
       {"ValidationMethod", "SideBySideRelativeComparison"},
       {"ValidationThreshold", real ? options.relative_tolerance : 0},
       {"AbsoluteThreshold", real ? options.absolute_tolerance : 0}});
}

void declare(Json& argument, const KernelSpec::Array& array) {
  if (array.split)
    argument["Split"] = {{"RowSize", array.split->row_size}, {"Halo", array.split->halo}};
  if (array.reduce != Reduce::none) argument["Reduce"] = to_string(array.reduce);
}

void add_streaming(Json& kernel, const KernelSpec& spec) {
  if (spec.arrays.empty() && spec.split_grid.rows_per_block.empty()) return;
  if (spec.arrays.empty() || spec.split_grid.rows_per_block.empty())
    throw InputError("a kernel that is streamed needs both its split_grid and its arrays");
  kernel["SplitGrid"] = {{"Axis", std::string(1, spec.split_grid.axis)},
                         {"RowsPerBlock", spec.split_grid.rows_per_block}};
  if (!kernel.contains("Arguments")) {
    for (const KernelSpec::Array& array : spec.arrays) {
      Json argument = {{"Name", fmt::format("array {}", kernel[arrays_alone].size() + 1)},
                       {"MemoryType", "Vector"}};
      if (!array.name.empty()) argument["Name"] = array.name;
      if (array.write_only) argument["AccessType"] = "WriteOnly";
      declare(argument, array);
      kernel[arrays_alone].push_back(argument);
    }
    return;
  }
  auto array = spec.arrays.begin();
  for (Json& argument : kernel["Arguments"]) {
    if (argument["MemoryType"] == "Vector") declare(argument, *array++);
  }
}

}  // namespace

KernelArgument detail::make_argument(Passing passing, const Bytes& initial, const Bytes& expected,
                                     const std::string& name) {
  Bytes shape = passing == Passing::output ? expected : initial;
  if (shape.count == 0 || (initial.element_bytes > 0 && initial.count != shape.count)) {
    throw InputError("a kernel's array is empty, or not as long as what is expected of it");
  }
  shape.data = nullptr;
  return std::make_shared<ArgumentCopy>(
      ArgumentCopy{passing, name, shape, copy_of(initial), copy_of(expected)});
}

Json to_t1(const KernelSpec& spec, const std::vector<KernelArgument>& arguments,
           const TuneOptions& options) {
  if (spec.problem_size.empty())
    throw InputError("a kernel's problem_size must have one to three sides");
  Json space = Json::object();
  for (const KernelSpec::Parameter& parameter : spec.parameters) {
    space["TuningParameters"].push_back({{"Name", parameter.name}, {"Values", parameter.values}});
  }
  for (const std::string& condition : spec.conditions)
    space["Conditions"].push_back({{"Expression", condition}});

  Json kernel = {{"KernelName", spec.name},
                 {"KernelFile", std::filesystem::current_path() / spec.file},
                 {"ProblemSize", spec.problem_size},
                 {"LocalSize", sides(spec.block, "block")},
                 {"GlobalSize", sides(spec.grid, "grid")},
                 {"SharedMemory", spec.shared_bytes}};
  if (!spec.compiler_options.empty()) kernel["CompilerOptions"] = spec.compiler_options;
  if (!spec.cluster.empty()) kernel["ClusterSize"] = sides(spec.cluster, "cluster");
  if (spec.cooperative) kernel["Cooperative"] = true;
  if (!spec.flops.empty()) kernel["Work"]["Flops"] = spec.flops;
  if (!spec.bytes.empty()) kernel["Work"]["Bytes"] = spec.bytes;
  if (options.unchecked) kernel["Unchecked"] = true;
  std::size_t arrays = 0;
  for (const KernelArgument& argument : arguments) {
    if (!argument)
      throw InputError(
          "a kernel's argument is empty: make each with a function of tilewright::arg");
    const bool is_array =
        argument->passing == Passing::input || argument->passing == Passing::output;
    const bool is_declared = is_array && arrays < spec.arrays.size();
    add_argument(kernel, *argument, is_declared ? spec.arrays[arrays].name : argument->name,
                 options);
    arrays += is_array ? 1 : 0;
  }
  if (!arguments.empty() && !spec.arrays.empty() && arrays != spec.arrays.size())
    throw InputError(fmt::format("the KernelSpec declares {} arrays, and {} were given",
                                 spec.arrays.size(), arrays));
  add_streaming(kernel, spec);
  return {{"ConfigurationSpace", space}, {"KernelSpecification", kernel}};
}

}  // namespace tilewright
