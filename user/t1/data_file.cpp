#include "user/t1/data_file.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "device/host_memory.hpp"
#include "io/npy.hpp"

namespace tilewright {
namespace {

bool suits(const NpyType& given, const NumberType& type) {
  if (type.kind == 'V') return !given.big_endian || given.kind != 'V';
  // NumPy has no bfloat16 or 8-bit floats, so they are saved as their bits.
  const bool is_bits = given.kind == 'V' || given.kind == 'u';
  if (type.format != NumberType::Format::plain)
    return given.bytes == type.bytes &&
           (is_bits || given.kind == 'i' || (given.kind == 'f' && given.bytes == 1));
  if (given.kind == 'V')
    return type.lanes > 1 && given.bytes == type.element_bytes() && !given.big_endian;
  if (given.kind == 'c') return type.kind == 'f' && given.bytes == std::int64_t{2} * type.bytes;
  const bool is_integer = given.kind == 'i' || given.kind == 'u' || given.kind == 'b';
  return given.bytes == type.bytes && (type.kind == 'f' ? given.kind == 'f' : is_integer);
}

/// In Fortran order the first index runs fastest, and in C order the last.
void to_c_order(const std::byte* from, std::byte* to, const Shape& shape, std::size_t item_bytes,
                std::size_t bytes) {
  for (std::size_t item = 0; item < bytes / item_bytes; ++item) {
    std::size_t rest = item;
    std::size_t position = 0;
    for (const std::int64_t side : shape) {
      position = position * side + rest % side;
      rest /= side;
    }
    std::memcpy(to + position * item_bytes, from + item * item_bytes, item_bytes);
  }
}

}  // namespace

bool is_npy_name(const std::filesystem::path& path) {
  return strcasecmp(path.extension().c_str(), ".npy") == 0;
}

void require_type(const NpyFile& array, const NumberType& type, const std::string& argument) {
  if (suits(array.header.type, type)) return;
  throw InputError(fmt::format("{} holds {}, and {}'s Type is {}: make the two agree", array.name,
                               array.header.type.descr.substr(0, 120), argument,
                               to_string(type.passed(false))));
}

DataFile::DataFile(std::filesystem::path path, const NumberType& type) : path_(std::move(path)) {
  if (is_npy_name(path_)) {
    *this = DataFile(NpyFile(path_), type);
  } else {
    bytes_ = file_size(path_);
  }
}

DataFile::DataFile(const NpyFile& array, const NumberType& type) : path_(array.name) {
  const NpyType& given = array.header.type;
  require_type(array, type, "its argument");
  offset_ = array.data_offset;
  bytes_ = array.header.data_bytes();
  item_bytes_ = given.bytes;
  if (given.big_endian) swapped_bytes_ = given.bytes / (given.kind == 'c' ? 2 : 1);
  if (array.header.fortran_order && bytes_ > 0) fortran_shape_ = array.header.shape;
}

void DataFile::read(std::byte* to) const {
  const Memory staged = fortran_shape_.size() > 1 ? allocate_pageable(bytes_) : nullptr;
  std::byte* const raw = staged ? staged.get() : to;
  std::ifstream file(path_);
  if (!file.seekg(static_cast<std::streamoff>(offset_))
           .read(reinterpret_cast<char*>(raw), static_cast<std::streamsize>(bytes_)))
    throw InputError("cannot read " + path_.string());
  for (std::size_t at = 0; swapped_bytes_ > 0 && at < bytes_; at += swapped_bytes_)
    std::reverse(raw + at, raw + at + swapped_bytes_);
  if (staged) to_c_order(raw, to, fortran_shape_, item_bytes_, bytes_);
}

}  // namespace tilewright
