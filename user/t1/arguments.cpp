#include "user/t1/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/hash.hpp"

namespace tilewright {
namespace {

using Passing = Argument::Passing;

constexpr double most_bytes = 0x1p48;
constexpr double usual_threshold = 1e-4;  // KTT's default.

Argument argument_of(const T1File& file, const Field& field, const python::Names& names,
                     std::size_t position) {
  const NumberType type = NumberType::of(field);
  Argument argument = {field["Name"].text(fmt::format("argument {}", position + 1)),
                       type,
                       Passing::buffer,
                       1,
                       {file, field, names, type, position}};
  const std::string memory = field["MemoryType"].text();
  if (memory == "Scalar") {
    argument.passing = Passing::scalar;
  } else if (memory == "Symbol") {
    argument.passing = Passing::symbol;
  } else if (memory != "Vector") {
    field["MemoryType"].refuse("is not Scalar, Vector, Symbol or Local");
  } else if (field["MemType"].text("") == "Constant") {
    argument.passing = Passing::both;
  } else if (field["MemType"].text("Global") != "Global") {
    field["MemType"].refuse("is not Constant or Global");
  }
  if (memory != "Scalar" && field["Size"].present()) {
    argument.elements = size_of(field, names);
  } else if (memory != "Scalar") {
    if (memory == "Vector" && !argument.fill.size()) field["Size"].refuse("is missing");
    argument.elements = argument.fill.size().value_or(1);
  }
  argument.fill.require(argument.elements);

  const std::string access = field["AccessType"].text("ReadWrite");
  if (access != "ReadOnly" && access != "WriteOnly" && access != "ReadWrite")
    field["AccessType"].refuse("is not ReadOnly, WriteOnly or ReadWrite");
  argument.checked = argument.passing == Passing::buffer && access != "ReadOnly";
  argument.changes_its_input = argument.checked && access == "ReadWrite";
  argument.read_only = access == "ReadOnly";
  argument.declared_output = access == "WriteOnly";
  // Files often leave AccessType out for inputs too, so the default does not count as both ways.
  if (memory == "Vector") argument.transfers = field["AccessType"].text("") == "ReadWrite" ? 2 : 1;
  return argument;
}

Tolerance tolerance_of(const Field& reference, const NumberType& type) {
  const std::string method = reference["ValidationMethod"].text("SideBySideComparison");
  const double threshold =
      reference["ValidationThreshold"].number(type.kind == 'f' ? usual_threshold : 0);
  if (threshold < 0) reference["ValidationThreshold"].refuse("is negative");
  if (method == "SideBySideRelativeComparison") {
    // This follows KTT. A relative tolerance leaves no room for rounding near 0, so there is a
    // floor. Integers do not round, and must be equal.
    if (type.kind != 'f') return {};
    const Field absolute = reference["AbsoluteThreshold"];
    if (absolute.number(0) < 0) absolute.refuse("is negative");
    return {.absolute = absolute.number(0),
            .relative = threshold,
            .floor = absolute.present() ? 0 : usual_threshold};
  }
  if (method != "SideBySideComparison" && method != "AbsoluteDifference") {
    reference["ValidationMethod"].refuse(
        "is not SideBySideComparison, SideBySideRelativeComparison or AbsoluteDifference");
  }
  return {threshold, 0, method == "AbsoluteDifference"};
}

}  // namespace

std::int64_t size_of(const Field& argument, const python::Names& names) {
  const double size = python::of_value(shared_number(argument["Size"], names)).as_real();
  if (size < 1 ||
      size * static_cast<double>(NumberType::of(argument).element_bytes()) > most_bytes) {
    argument["Size"].refuse(fmt::format("is {}: give 1 or more, and under 2^48 bytes", size));
  }
  return static_cast<std::int64_t>(size);
}

std::vector<Argument> read_arguments(const T1File& file, const Shape& size) {
  const python::Names names = file.names(size);
  std::vector<Argument> all;
  std::vector<bool> marked;
  for (const Field& field : file.kernel()["Arguments"].items()) {
    if (field["MemoryType"].text() == "Local") continue;
    all.push_back(argument_of(file, field, names, all.size()));
    marked.push_back(all.back().passing == Passing::buffer &&
                     python::of_value(shared_number(field["Output"], names, "0")).truth());
  }
  for (const Field& reference : file.kernel()["ReferenceArguments"].items()) {
    const auto target = std::ranges::find(all, reference["TargetName"].text(), &Argument::name);
    if (target == all.end() || target->passing != Passing::buffer)
      reference["TargetName"].refuse("names no Vector argument");
    if (reference["Type"].present() &&
        to_string(NumberType::of(reference).passed(false)) != to_string(target->type.passed(false)))
      reference["Type"].refuse("is not that of " + target->name);
    target->expected.emplace(file, reference, names, target->type, target - all.begin());
    target->expected->require(target->elements);
    target->tolerance = tolerance_of(reference, target->type);
    marked[target - all.begin()] = true;
  }
  // If the file marks its outputs, any other buffer may be scratch space, and is not checked.
  for (std::size_t i = 0; i < all.size() && std::ranges::count(marked, true) > 0; ++i)
    all[i].checked = all[i].declared_output = marked[i];
  const Field by_kernel = file.kernel()["ReferenceKernel"];
  for (Argument& argument : all) {
    if (!argument.expected &&
        (by_kernel["ValidationMethod"].present() || by_kernel["ValidationThreshold"].present()))
      argument.tolerance = tolerance_of(by_kernel, argument.type);
  }
  if (file.is_unchecked()) {
    for (Argument& argument : all) argument.checked = false;
  } else if (std::ranges::none_of(all, &Argument::checked)) {
    file.kernel()["Arguments"].refuse(
        "has no output to check: give a Vector the AccessType WriteOnly or ReadWrite");
  }
  return all;
}

std::string hash_of(const std::vector<Argument>& arguments) {
  Hash hash;
  for (const Argument& one : arguments) {
    const Tolerance tolerance = one.tolerance.value_or(Tolerance{-1});
    hash.add(fmt::format("{} {}{} {} {} {} {} {} {} {}", one.name, one.type.kind, one.type.bytes,
                         one.bytes(), static_cast<int>(one.passing), one.checked,
                         one.changes_its_input, tolerance.absolute, tolerance.relative,
                         tolerance.summed));
    if (one.passing != Passing::scalar && !one.checked && !one.read_only) hash.add("scratch");
    if (one.type.format != NumberType::Format::plain) hash.add(to_string(one.type.passed(false)));
    if (tolerance.floor > 0) hash.add("floor");
    hash.add(one.fill.hash()).add(one.expected ? one.expected->hash() : "");
  }
  return hash.hex();
}

std::string argument_types(const T1File& file) {
  std::string types;
  for (const Field& field : file.kernel()["Arguments"].items()) {
    const std::string memory = field["MemoryType"].text();
    if (memory == "Local") continue;
    types +=
        (types.empty() ? "" : ",") + to_string(NumberType::of(field).passed(memory != "Scalar"));
  }
  return types;
}

std::string integer_scalars(const T1File& file, const Shape& size) {
  const python::Names names = file.names(size);
  std::string values;
  for (const Field& field : file.kernel()["Arguments"].items()) {
    if (field["MemoryType"].text() != "Scalar" || NumberType::of(field).kind == 'f') continue;
    if (fill_type(field) != "Constant") continue;
    const double value = python::of_value(shared_number(field["FillValue"], names)).as_real();
    values += fmt::format("{}{:.0f}", values.empty() ? "" : ",", value);
  }
  return values;
}

std::int64_t largest_buffer(const T1File& file) {
  const python::Names names = file.names({});
  std::int64_t largest = 1;
  for (const Field& field : file.kernel()["Arguments"].items()) {
    if (field["MemoryType"].text("") == "Vector" && field["Size"].present())
      largest = std::max(largest, size_of(field, names));
  }
  return largest;
}

}  // namespace tilewright
