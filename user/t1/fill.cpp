#include "user/t1/fill.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>

#include "io/hash.hpp"
#include "runtime/core/guarded_matrix.hpp"
#include "runtime/core/random_bits.hpp"
#include "user/streaming/reduction.hpp"

namespace tilewright {

namespace fs = std::filesystem;

Value shared_number(const Field& field, const python::Names& names,
                    const std::optional<std::string>& fallback) {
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

std::string fill_type(const Field& field) {
  return field["FillType"].text(is_npy_name(field["DataSource"].text("")) ? "BinaryRaw"
                                                                          : "Constant");
}

Fill::Fill(const T1File& file, const Field& field, const python::Names& names,
           const NumberType& type, std::uint64_t usual_seed)
    : type_(type),
      seed_(field["RandomSeed"].present() ? field["RandomSeed"].expression({}).whole()
                                          : usual_seed) {
  const std::string kind = fill_type(field);
  if (kind == "Constant" && !field["FillValue"].present() && field["Reduce"].present()) {
    value_ = identity_of(read_reduction(field), type);
  } else if (kind == "Constant") {
    value_ = shared_number(
        field["FillValue"], names,
        field["MemoryType"].text("") == "Scalar" ? std::optional<std::string>() : "0");
    if (!type.holds(value_)) {
      field["FillValue"].refuse(fmt::format("is {}, which the type {} cannot hold",
                                            format_value(value_), to_string(type.passed(false))));
    }
  } else if (kind == "Random") {
    kind_ = Kind::random;
    // Files for Kernel Tuner, which ignores the bound, often give it as 0.
    value_ = shared_number(field["FillValue"], names, "0");
    if (!python::of_value(value_).truth())
      value_ = std::int64_t{type.kind == 'f' ? 1 : type.kind == 'b' ? 2 : 100};
  } else if (kind == "Generator") {
    kind_ = Kind::generator;
    generator_ = field["DataSource"].expression({{"i"}, names.lists});
  } else if (kind == "BinaryRaw") {
    kind_ = Kind::file;
    const fs::path path = file.resolve(field["DataSource"].text());
    if (std::error_code missing; !fs::is_regular_file(path, missing)) {
      throw DataUnavailable(fmt::format("{} names {}, which is not a file",
                                        field["DataSource"].where(), path.string()));
    }
    file_.emplace(path, type);
  } else if (kind == "Poison") {
    kind_ = Kind::poison;
  } else {
    const std::string fault = fmt::format(
        "{} is {}, which is not supported: use Constant, Random, Generator or BinaryRaw",
        field["FillType"].where(), kind);
    if (kind == "Script" || kind == "BinaryHDF") throw DataUnavailable(fault);
    throw InputError(fault);
  }
}

std::optional<std::int64_t> Fill::size() const {
  if (!file_) return std::nullopt;
  return std::max<std::int64_t>(1,
                                static_cast<std::int64_t>(file_->bytes()) / type_.element_bytes());
}

void Fill::require(std::int64_t elements) const {
  const std::size_t bytes = elements * type_.element_bytes();
  if (!file_ || file_->bytes() == bytes) return;
  throw InputError(
      fmt::format("{} has {} bytes, and its argument takes {}: make its Size and Type agree",
                  file_->path().string(), file_->bytes(), bytes));
}

Value Fill::number_at(std::int64_t index, std::uint64_t draw) const {
  if (kind_ == Kind::constant) return value_;
  if (kind_ == Kind::random) {
    const double fraction =
        static_cast<double>(random_bits(0, random_bits(1 + draw, seed_) + index) >> 11) * 0x1p-53;
    const double number = fraction * python::of_value(value_).as_real();
    return type_.kind == 'f' ? number : std::floor(number);
  }
  const Value i = index / type_.lanes;
  const std::array variables = {&i};
  return generator_->value(variables);
}

Memory Fill::make(std::int64_t elements, std::uint64_t draw) const {
  const std::size_t bytes = elements * type_.element_bytes();
  require_host_room(static_cast<double>(bytes));
  Memory memory = allocate_pageable(bytes);
  if (kind_ == Kind::constant && value_ == Value(std::int64_t{0}))
    return memory;  // New pages read as zeros.
  if (kind_ == Kind::poison) {
    std::memset(memory.get(), GuardedMatrix::poison_byte, bytes);
  } else if (file_) {
    require(elements);
    file_->read(memory.get());
  } else {
    std::exception_ptr failure;
#pragma omp parallel for
    for (std::int64_t first = 0; first < elements * type_.lanes; first += 1 << 16) try {
        for (std::int64_t i = first; i < std::min(first + (1 << 16), elements * type_.lanes); ++i)
          type_.store(number_at(i, draw), memory.get() + i * type_.bytes);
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
  if (!file_) return hash.hex();
  std::string block(mib, '\0');
  for (std::ifstream file(file_->path()); file.read(block.data(), std::ssize(block)).gcount() > 0;)
    hash.add({block.data(), static_cast<std::size_t>(file.gcount())});
  return hash.hex();
}

}  // namespace tilewright
