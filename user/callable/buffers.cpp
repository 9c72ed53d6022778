#include "user/callable/buffers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "device/host_threads.hpp"
#include "io/hash.hpp"
#include "tilewright/error.hpp"
#include "user/t1/poison.hpp"

namespace tilewright {
namespace {

using Use = Buffer::Use;
using Bytes = std::vector<std::byte>;

constexpr std::byte nan_byte{0xff};

/// All but the floating-point types of up to 8 bytes count as plain bytes.
NumberType number_type_of(const detail::Bytes& type) {
  if (std::string_view("fBEF").find(type.kind) == std::string_view::npos ||
      type.element_bytes > sizeof(double))
    return {'V', 1};
  return {'f', static_cast<int>(type.element_bytes), 1,
          static_cast<NumberType::Format>(type.kind == 'f' ? 0 : type.kind)};
}

// The vectors' own == compares std::byte one at a time.
bool same_bytes(const Bytes& one, const Bytes& other) {
  return std::memcmp(one.data(), other.data(), one.size()) == 0;
}

/// `load` reads the number at an address. Every sample of a timing is checked, so all cores help.
template <class Load>
std::optional<std::string> first_beyond_tolerance(const Bytes& actual, const Bytes& expected,
                                                  std::size_t number_bytes, const Load& load,
                                                  const BufferTolerance& tolerance) {
  const std::byte* const found_at = actual.data();
  const std::byte* const wanted_at = expected.data();
  const std::size_t count = actual.size() / number_bytes;
  std::size_t first = count;
  const OpenMpScope threads;
#pragma omp parallel for reduction(min : first) if (count > 65536)
  for (std::size_t i = 0; i < count; ++i) {
    const double found = load(found_at + i * number_bytes);
    const double wanted = load(wanted_at + i * number_bytes);
    const double allowed = tolerance.absolute + tolerance.relative * std::abs(wanted);
    const bool passes = std::isfinite(wanted)
                            ? std::abs(found - wanted) <= allowed
                            : found == wanted || (std::isnan(found) && std::isnan(wanted));
    if (!passes) first = std::min(first, i);
  }
  if (first == count) return std::nullopt;
  return fmt::format("element {} is {} and not {}", first, load(found_at + first * number_bytes),
                     load(wanted_at + first * number_bytes));
}

std::optional<std::string> difference(const detail::Bytes& type, const Bytes& actual,
                                      const Bytes& expected, const BufferTolerance& tolerance) {
  if (same_bytes(actual, expected)) return std::nullopt;
  const auto compare = [&](const auto& load) {
    return first_beyond_tolerance(actual, expected, type.element_bytes, load, tolerance);
  };
  if (type.kind == 'f' && type.element_bytes == sizeof(float))
    return compare([](const std::byte* from) { return load_unaligned<float>(from); });
  if (type.kind == 'f' && type.element_bytes == sizeof(double))
    return compare([](const std::byte* from) { return load_unaligned<double>(from); });
  if (const NumberType narrow = number_type_of(type); narrow.kind == 'f')
    return compare([&](const std::byte* from) { return static_cast<float>(narrow.load(from)); });
  const auto at =
      static_cast<std::size_t>(std::ranges::mismatch(actual, expected).in1 - actual.begin());
  return fmt::format("element {} differs", at / type.element_bytes);
}

}  // namespace

CallableBuffers::CallableBuffers(std::vector<Buffer> buffers,
                                 std::vector<BufferTolerance> tolerances, bool unchecked,
                                 Device& device)
    : buffers_(std::move(buffers)),
      tolerances_(std::move(tolerances)),
      unchecked_(unchecked),
      device_(device) {
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    if (buffers_[i].bytes.data == nullptr || buffers_[i].bytes.count == 0)
      throw InputError(fmt::format("buffer {} is null or empty", i));
  }
  start_ = first_ = read();
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    if (buffers_[i].use == Use::output) std::ranges::fill(start_[i], nan_byte);
  }
}

std::string CallableBuffers::hash() const {
  Hash hash;
  for (const auto& [relative, absolute] : tolerances_)
    hash.add(fmt::format("{} {} {}", absolute, relative, unchecked_));
  for (const Bytes& one : start_) hash.add({reinterpret_cast<const char*>(one.data()), one.size()});
  return hash.hex();
}

CallableBuffers::Contents CallableBuffers::read() const {
  device_.synchronize();
  Stream& stream = device_.callers_stream(nullptr);
  Contents contents;
  for (const auto& [use, bytes] : buffers_) {
    Bytes& copy = contents.emplace_back(bytes.count * bytes.element_bytes);
    stream.copy({copy.data(), bytes.data, copy.size()});
  }
  stream.synchronize();
  return contents;
}

void CallableBuffers::write(const Contents& contents, bool inputs_too) {
  device_.synchronize();
  Stream& stream = device_.callers_stream(nullptr);
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    if (buffers_[i].use == Use::input && !inputs_too) continue;
    stream.copy(
        {const_cast<void*>(buffers_[i].bytes.data), contents[i].data(), contents[i].size()});
  }
  stream.synchronize();
}

void CallableBuffers::expose_skipped_writes(const Contents& expected,
                                            const std::function<Contents()>& run_again) {
  std::vector<std::size_t> suspects;
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    if (buffers_[i].use != Use::output ||
        !has_poison(number_type_of(buffers_[i].bytes), expected[i]))
      continue;
    suspects.push_back(i);
    std::ranges::fill(start_[i], other_poison);
  }
  if (suspects.empty()) return;
  Contents again = run_again();
  for (const std::size_t i : suspects) {
    make_unlike(number_type_of(buffers_[i].bytes), again[i]);
    start_[i] = std::move(again[i]);
  }
}

void CallableBuffers::prepare_run() { write(start_, std::exchange(inputs_changed_, false)); }

// A run that threw was never checked, and may have changed an input too.
void CallableBuffers::restore() {
  fault_in(read(), first_);
  write(first_, std::exchange(inputs_changed_, false));
}

std::optional<std::string> CallableBuffers::fault_in(const Contents& actual,
                                                     const Contents& expected) {
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    if (buffers_[i].use != Use::input || same_bytes(actual[i], first_[i])) continue;
    inputs_changed_ = true;
    return fmt::format("it changed its input, buffer {}", i);
  }
  for (std::size_t i = 0; i < buffers_.size() && !unchecked_; ++i) {
    if (const auto fault = difference(buffers_[i].bytes, actual[i], expected[i], tolerances_[i]))
      return fmt::format("in buffer {}, {}", i, *fault);
  }
  return std::nullopt;
}

}  // namespace tilewright
