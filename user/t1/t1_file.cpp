#include "user/t1/t1_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "tilewright/error.hpp"
#include "user/t1/t1_keys.hpp"

namespace tilewright {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_parameters = 256;
constexpr std::size_t most_conditions = 1024;
constexpr std::size_t most_values = 100'000;  // Of all parameters together.

bool is_identifier(const std::string& name) {
  const auto fits = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0 &&
         std::ranges::all_of(name, fits);
}

Value as_type(Value value, const std::string& type, const Field& field) {
  const auto* const whole = std::get_if<std::int64_t>(&value);
  const auto* const real = std::get_if<double>(&value);
  if (type == "float" && whole != nullptr) return static_cast<double>(*whole);
  if (type == "string" || type.empty() || (type == "float" && real != nullptr)) return value;
  if (real != nullptr && *real == std::floor(*real) && std::abs(*real) < 0x1p63)
    return static_cast<std::int64_t>(*real);
  if (whole == nullptr)
    field.refuse(fmt::format("has {}, which is not of the type {}", format_value(value), type));
  return value;
}

Parameter parameter_of(const Field& field, const python::Names& names, std::int64_t& work) {
  Parameter parameter = {field["Name"].text(), {}};
  if (!is_identifier(parameter.name))
    field["Name"].refuse("cannot be a macro: use letters, digits and _");
  const std::string type = field["Type"].text("");
  if (!std::set<std::string>{"", "int", "uint", "float", "bool", "string"}.contains(type)) {
    field["Type"].refuse("is not int, uint, float, bool or string");
  }
  std::set<Value> seen;
  for (const Value& written : field["Values"].expression(names).values(&work)) {
    const Value value = as_type(written, type, field["Values"]);
    if (seen.insert(value).second) parameter.values.push_back(value);
    if (seen.size() > most_values) break;
  }
  if (parameter.values.empty()) field["Values"].refuse("is empty");

  for (const Field& usual : field["Default"].items()) {
    const Value value =
        type == "string" ? usual.text() : as_type(usual.expression(names).value(), type, usual);
    const auto found = std::ranges::find(parameter.values, value);
    if (found != parameter.values.end()) std::rotate(parameter.values.begin(), found, found + 1);
  }
  return parameter;
}

python::Names size_alone(const Shape& size) {
  return {.lists = {{"ProblemSize", {size.begin(), size.end()}}}};
}

}  // namespace

T1File::T1File(const fs::path& path) : T1File(read_typed_json(path), path) {}

T1File::T1File(Json document, fs::path path)
    : document_(std::move(document)), path_(std::move(path)) {
  if (!root()["ConfigurationSpace"].present())
    root().refuse("is not a T1 problem: it has no ConfigurationSpace");
  require_known_keys(root());
}

bool T1File::is_cuda() const {
  const std::string language = kernel()["Language"].text("CUDA");
  return language == "CUDA" || language == "cuda";
}

std::optional<T1File> T1File::for_reference_kernel() const {
  const Field reference = kernel()["ReferenceKernel"];
  if (!reference.present() || is_unchecked()) return std::nullopt;
  reference["KernelName"].text();  // It throws if there is none.
  T1File other = *this;
  Json& changed = other.document_["KernelSpecification"];
  // These belong to the tuned kernel alone.
  for (const char* key : {"ReferenceKernel", "KernelTypeNames", "ClusterSize", "Cooperative"})
    changed.erase(key);
  if (reference["GlobalSize"].present()) {
    for (const char* key : {"GridDivX", "GridDivY", "GridDivZ"}) changed.erase(key);
  }
  changed.update(document_["KernelSpecification"]["ReferenceKernel"]);
  return other;
}

bool T1File::is_unchecked() const { return kernel()["Unchecked"].is_true(); }

void T1File::set_unchecked() { document_["KernelSpecification"]["Unchecked"] = true; }

bool T1File::is_named_by(const std::string& argument) {
  return argument.find_first_of("./") != std::string::npos;
}

// Kernel Tuner's own files name their kernels from the folder above.
fs::path T1File::resolve(const std::string& relative) const {
  const fs::path beside = path_.parent_path() / relative;
  const fs::path above = path_.parent_path() / ".." / relative;
  std::error_code missing;
  return !fs::exists(beside, missing) && fs::exists(above, missing) ? above : beside;
}

Shape T1File::problem_size() const {
  Shape size;
  for (const Field& side : kernel()["ProblemSize"].items())
    size.push_back(side.expression({}).whole());
  if (size.size() > 3 || (!size.empty() && std::ranges::min(size) < 1))
    kernel()["ProblemSize"].refuse("must be up to three sides, each 1 or more");
  return size;
}

std::vector<Parameter> T1File::parameters(const Shape& size) const {
  const Field list = root()["ConfigurationSpace"]["TuningParameters"];
  if (list.items().size() > most_parameters)
    list.refuse(fmt::format("is over the limit of {} parameters", most_parameters));
  std::vector<Parameter> all;
  std::size_t values = 0;
  std::int64_t work = 0;
  for (const Field& field : list.items()) {
    const Parameter& added = all.emplace_back(parameter_of(field, size_alone(size), work));
    if (std::ranges::count(all, added.name, &Parameter::name) > 1)
      field["Name"].refuse("repeats " + added.name);
    if ((values += added.values.size()) > most_values)
      list.refuse(fmt::format("is over the limit of {} values", most_values));
  }
  return all;
}

python::Names T1File::names(const Shape& size) const {
  python::Names all = size_alone(size);
  for (Parameter& parameter : parameters(size)) {
    all.variables.push_back(parameter.name);
    all.lists[parameter.name] = std::move(parameter.values);
  }
  return all;
}

Space T1File::space(const Shape& size) const {
  Space space = {kernel_name(), parameters(size), {}};
  const python::Names known = names(size);
  const Field list = root()["ConfigurationSpace"]["Conditions"];
  if (list.items().size() > most_conditions)
    list.refuse(fmt::format("is over the limit of {}", most_conditions));
  for (const Field& field : list.items()) {
    // A condition's own list of parameters is often incomplete, so only its expression is read.
    const python::Expression rule = field["Expression"].expression(known);
    space.conditions.push_back(
        {rule.uses(), [rule](std::span<const Value* const> values, std::int64_t& work) {
           return rule.holds(values, work);
         }});
  }
  return space;
}

SearchOptions T1File::with_its_budget(SearchOptions given, double space_size) const {
  if (given.max_evaluations || given.seconds || given.strategy == Strategy::exhaustive)
    return given;
  for (const Field& budget : root()["Budget"].items()) {
    const std::string type = budget["Type"].text();
    const double amount = budget["BudgetValue"].number();
    if (amount <= 0) budget["BudgetValue"].refuse("must be above 0");
    if (type == "TuningDuration") {
      given.seconds = amount;
    } else if (type == "ConfigurationCount" || type == "ConfigurationFraction") {
      const auto count = static_cast<std::size_t>(
          std::min(0x1p53, std::ceil(type == "ConfigurationCount" ? amount : amount * space_size)));
      given.max_evaluations = std::min(count, given.max_evaluations.value_or(count));
    } else {
      budget["Type"].refuse("is not TuningDuration, ConfigurationCount or ConfigurationFraction");
    }
  }
  return given;
}

}  // namespace tilewright
