#include "user/t1/number_type.hpp"

#include <fmt/format.h>

#include <Eigen/Core>
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace tilewright {
namespace {

using Format = NumberType::Format;

constexpr std::int64_t largest_custom_type = mib;

template <class T>
void write(T value, std::byte* to) {
  std::memcpy(to, &value, sizeof(T));
}

/// The largest finite number's code. E4M3 has one NaN above it and no infinity, unlike E5M2.
unsigned largest_code(const NumberType& type) { return type.format == Format::e4m3 ? 0x7e : 0x7b; }

double from_fp8(unsigned code, const NumberType& type) {
  const double sign = code < 0x80 ? 1 : -1;
  code &= 0x7f;
  if (code > largest_code(type)) return code == 0x7c ? sign * INFINITY : NAN;
  const int bits = type.mantissa_bits();
  const int binade = std::max(static_cast<int>(code >> bits) - 1, 0);
  return sign * std::ldexp(code - (binade << bits), binade + type.least_exponent() - bits);
}

std::uint8_t to_fp8(double value, const NumberType& type) {
  if (std::isnan(value)) return 0x7f;
  const double size = std::min(std::abs(value), from_fp8(largest_code(type), type));
  const int bits = type.mantissa_bits();
  const int exponent =
      size == 0 ? type.least_exponent() : std::max(std::ilogb(size), type.least_exponent());
  // Rounding up to the next power of two carries into the exponent's bits, as it should.
  const auto steps = static_cast<int>(std::nearbyint(std::ldexp(size, bits - exponent)));
  return (std::signbit(value) ? 0x80 : 0) + ((exponent - type.least_exponent()) << bits) + steps;
}

/// These go by the names that CUDA, PyTorch and NVIDIA's libraries give them.
std::optional<NumberType> narrow_float(std::string_view name) {
  for (const std::string_view prefix : {"__", "nv_", "fp8_", "fp8", "float8_"}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  if (name == "bfloat16" || name == "bf16") return {{'f', 2, 1, Format::bfloat16}};
  if (name == "bfloat162") return {{'f', 2, 2, Format::bfloat16}};
  if (name == "e4m3" || name == "e4m3fn") return {{'f', 1, 1, Format::e4m3}};
  if (name == "e5m2") return {{'f', 1, 1, Format::e5m2}};
  return std::nullopt;
}

}  // namespace

NumberType NumberType::of(const Field& argument) {
  const std::string name = argument["Type"].text();
  if (name == "bool") return {'b', 1};
  if (const std::optional<NumberType> narrow = narrow_float(name)) return *narrow;
  if (name == "custom") {
    const std::int64_t size = argument["TypeSize"].expression({}).whole();
    if (size < 1 || size > largest_custom_type)
      argument["TypeSize"].refuse("must be from 1 byte to 1 MiB");
    return {'V', 1, size};
  }
  for (const int bytes : {1, 2, 4, 8}) {
    if (name == fmt::format("int{}", 8 * bytes) || name == fmt::format("uint{}", 8 * bytes))
      return {name[0], bytes};
  }
  for (const int lanes : {1, 2, 3, 4, 8, 16}) {
    const std::string count = lanes == 1 ? "" : std::to_string(lanes);
    for (const auto& [base, bytes] : {std::pair{"half", 2}, {"float", 4}, {"double", 8}}) {
      if (name == base + count) return {'f', bytes, lanes};
    }
    // int8 and int16 were taken above, as counts of bits.
    if (name == "int" + count || name == "uint" + count) return {name[0], 4, lanes};
  }
  argument["Type"].refuse(
      fmt::format("is {}: use one such as float, double, half, bfloat16, fp8_e4m3, fp8_e5m2, "
                  "float4, int32, uint8, bool or custom",
                  name));
}

ArgumentType NumberType::passed(bool by_pointer) const {
  return {by_pointer ? sizeof(void*) : static_cast<std::size_t>(element_bytes()), by_pointer,
          format != Format::plain ? static_cast<char>(format)
          : kind == 'b'           ? 'u'
                                  : kind,
          static_cast<std::size_t>(bytes)};
}

int NumberType::mantissa_bits() const {
  if (format != Format::plain)
    return format == Format::bfloat16 ? 7 : format == Format::e4m3 ? 3 : 2;
  return bytes == 2 ? 10 : bytes == 4 ? 23 : 52;
}

int NumberType::least_exponent() const {
  const int exponent_bits = 8 * bytes - 1 - mantissa_bits();
  return 2 - (1 << (exponent_bits - 1));
}

bool NumberType::holds(const Value& value) const {
  if (kind == 'f' && bytes == 1)
    return std::abs(python::of_value(value).as_real()) <= from_fp8(largest_code(*this), *this);
  if (kind != 'i' && kind != 'u') return true;
  const double number = python::of_value(value).as_real();
  // -1 is a usual way to write the largest unsigned number.
  const double half = std::ldexp(1, 8 * bytes - 1);
  return number == std::floor(number) &&
         (bytes == 8 || (number >= -half && number < (kind == 'u' ? 2 * half : half)));
}

double NumberType::load(const std::byte* from) const {
  if (format == Format::bfloat16)
    return std::bit_cast<float>(std::uint32_t{load_unaligned<std::uint16_t>(from)} << 16);
  if (format != Format::plain) return from_fp8(load_unaligned<std::uint8_t>(from), *this);
  if (kind == 'f')
    return bytes == 2   ? static_cast<float>(Eigen::numext::bit_cast<Eigen::half>(
                            load_unaligned<std::uint16_t>(from)))
           : bytes == 4 ? load_unaligned<float>(from)
                        : load_unaligned<double>(from);
  std::uint64_t bits = 0;
  std::memcpy(&bits, from, bytes);
  const int spare = 64 - 8 * bytes;
  return kind == 'i' ? static_cast<double>(static_cast<std::int64_t>(bits << spare) >> spare)
                     : static_cast<double>(bits);
}

void NumberType::store(const Value& value, std::byte* to) const {
  const python::Object number = python::of_value(value);
  const double real = number.as_real();
  if (format == Format::bfloat16) return write(Eigen::bfloat16(static_cast<float>(real)), to);
  if (format != Format::plain) return write(to_fp8(real, *this), to);
  if (kind == 'f') {
    bytes == 2   ? write(Eigen::half(real), to)
    : bytes == 4 ? write(static_cast<float>(real), to)
                 : write(real, to);
    return;
  }
  std::int64_t whole = number.type == python::Object::Type::whole
                           ? number.whole
                           : static_cast<std::int64_t>(std::clamp(real, -0x1p63, 0x1p63 - 1024));
  if (kind == 'b') whole = real != 0 ? 1 : 0;
  std::memcpy(to, &whole, bytes);
}

}  // namespace tilewright
