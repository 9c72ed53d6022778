#include "kernels/user/arguments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>

#include "io/hash.hpp"
#include "kernels/guarded_matrix.hpp"

namespace tilewright {
namespace {

namespace fs = std::filesystem;
using Passing = Argument::Passing;

constexpr double most_bytes = 0x1p48;
constexpr double usual_threshold = 1e-4;  // KTT's.

/// All configurations share the arguments. So here a parameter is its list, unless it has one
/// value.
Value evaluate(const Field& field, const python::Names& names,
               const std::optional<std::string>& fallback = {}) {
  const python::Expression expression = field.expression(names, fallback);
  std::vector<const Value*> values(names.variables.size());
  for (const std::size_t used : expression.uses()) {
    const std::vector<Value>& own = names.lists.at(names.variables[used]);
    if (own.size() > 1)
      field.refuse(
          fmt::format("cannot follow the parameter {0}: use max({0})", names.variables[used]));
    values[used] = own.data();
  }
  Value value = expression.value(values);
  if (std::holds_alternative<std::string>(value)) field.refuse("must be a number");
  return value;
}

std::int64_t size_of(const Field& field, const python::Names& names) {
  const double size = python::of_value(evaluate(field["Size"], names)).as_real();
  if (size < 1 || size * static_cast<double>(NumberType::of(field).element_bytes()) > most_bytes) {
    field["Size"].refuse(fmt::format("is {}: give 1 or more, and under 2^48 bytes", size));
  }
  return static_cast<std::int64_t>(size);
}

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
  return argument;
}

Tolerance tolerance_of(const Field& reference, const NumberType& type) {
  const std::string method = reference["ValidationMethod"].text("SideBySideComparison");
  const double threshold =
      reference["ValidationThreshold"].number(type.kind == 'f' ? usual_threshold : 0);
  if (threshold < 0) reference["ValidationThreshold"].refuse("is negative");
  if (method == "SideBySideRelativeComparison")
    return {reference["AbsoluteThreshold"].number(0), threshold};
  if (method != "SideBySideComparison" && method != "AbsoluteDifference") {
    reference["ValidationMethod"].refuse(
        "is not SideBySideComparison, SideBySideRelativeComparison or AbsoluteDifference");
  }
  return {threshold, 0, method == "AbsoluteDifference"};
}

}  // namespace

Fill::Fill(const T1File& file, const Field& field, const python::Names& names,
           const NumberType& type, std::uint64_t usual_seed)
    : type_(type),
      seed_(field["RandomSeed"].present() ? field["RandomSeed"].expression({}).whole()
                                          : usual_seed) {
  const std::string kind = field["FillType"].text("Constant");
  if (kind == "Constant") {
    value_ =
        evaluate(field["FillValue"], names,
                 field["MemoryType"].text("") == "Scalar" ? std::optional<std::string>() : "0");
  } else if (kind == "Random") {
    kind_ = Kind::random;
    value_ = evaluate(field["FillValue"], names,
                      type.kind == 'f'   ? "1"
                      : type.kind == 'b' ? "2"
                                         : "100");
  } else if (kind == "Generator") {
    kind_ = Kind::generator;
    generator_ = field["DataSource"].expression({{"i"}, names.lists});

  } else if (kind == "BinaryRaw") {
    kind_ = Kind::file;
    path_ = file.resolve(field["DataSource"].text());
    if (std::error_code missing; !fs::is_regular_file(path_, missing))
      field["DataSource"].refuse(fmt::format("names {}, which is not a file", path_.string()));
  } else if (kind == "Poison") {
    kind_ = Kind::poison;
  } else {
    field["FillType"].refuse(fmt::format(
        "is {}, which is not supported: use Constant, Random, Generator or BinaryRaw", kind));
  }
}

std::optional<std::int64_t> Fill::size() const {
  if (kind_ != Kind::file) return std::nullopt;
  return std::max<std::int64_t>(
      1, static_cast<std::int64_t>(fs::file_size(path_)) / type_.element_bytes());
}

void Fill::require(std::int64_t elements) const {
  const std::size_t bytes = elements * type_.element_bytes();
  if (kind_ != Kind::file || fs::file_size(path_) == bytes) return;
  throw InputError(
      fmt::format("{} has {} bytes, and its argument takes {}: make its Size and Type agree",
                  path_.string(), fs::file_size(path_), bytes));
}

Value Fill::number_at(std::int64_t index) const {
  if (kind_ == Kind::constant) return value_;
  if (kind_ == Kind::random) {
    const double share =
        static_cast<double>(random_bits(0, random_bits(1, seed_) + index) >> 11) * 0x1p-53;
    const double number = share * python::of_value(value_).as_real();
    return type_.kind == 'f' ? number : std::floor(number);
  }
  const Value i = index / type_.lanes;
  const std::array variables = {&i};
  return generator_->value(variables);
}

Memory Fill::make(std::int64_t elements) const {
  const std::size_t bytes = elements * type_.element_bytes();
  require_host_room(static_cast<double>(bytes));
  Memory memory = allocate_pageable(bytes);
  if (kind_ == Kind::poison) {
    std::memset(memory.get(), GuardedMatrix::poison_byte, bytes);
  } else if (kind_ == Kind::file) {
    if (!std::ifstream(path_).read(reinterpret_cast<char*>(memory.get()),
                                   static_cast<std::streamsize>(bytes)))
      throw InputError("cannot read " + path_.string());
  } else {
    std::exception_ptr failure;
#pragma omp parallel for
    for (std::int64_t first = 0; first < elements * type_.lanes; first += 1 << 16) try {
        for (std::int64_t i = first; i < std::min(first + (1 << 16), elements * type_.lanes); ++i)
          type_.store(number_at(i), memory.get() + i * type_.bytes);
      } catch (const InputError&) {
#pragma omp critical
        failure = std::current_exception();
      }
    if (failure) std::rethrow_exception(failure);
  }
  return memory;
}

std::string Fill::hash() const {
  Hash hash;
  hash.add(fmt::format("{} {} {} {}", static_cast<int>(kind_), format_value(value_), seed_,
                       generator_ ? generator_->text() : ""));
  std::string block(kind_ == Kind::file ? mib : 0, '\0');
  for (std::ifstream file(path_); file.read(block.data(), std::ssize(block)).gcount() > 0;)
    hash.add({block.data(), static_cast<std::size_t>(file.gcount())});
  return hash.hex();
}

std::vector<Argument> read_arguments(const T1File& file, const Shape& size) {
  const python::Names names = file.names(size);
  std::vector<Argument> all;
  std::vector<bool> marked;
  for (const Field& field : file.kernel()["Arguments"].items()) {
    if (field["MemoryType"].text() == "Local") continue;
    all.push_back(argument_of(file, field, names, all.size()));
    marked.push_back(all.back().passing == Passing::buffer &&
                     python::of_value(evaluate(field["Output"], names, "0")).truth());
  }
  for (const Field& reference : file.kernel()["ReferenceArguments"].items()) {
    const auto target = std::ranges::find(all, reference["TargetName"].text(), &Argument::name);
    if (target == all.end() || target->passing != Passing::buffer)
      reference["TargetName"].refuse("names no Vector argument");
    target->expected.emplace(file, reference, names, target->type, target - all.begin());
    target->expected->require(target->elements);
    target->tolerance = tolerance_of(reference, target->type);
    marked[target - all.begin()] = true;
  }
  // Where a file says which are its results, any other buffer may be scratch.
  for (std::size_t i = 0; i < all.size() && std::ranges::count(marked, true) > 0; ++i)
    all[i].checked = marked[i];
  if (std::ranges::none_of(all, &Argument::checked)) {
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
    hash.add(one.fill.hash()).add(one.expected ? one.expected->hash() : "");
  }
  return hash.hex();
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
