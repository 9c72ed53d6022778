#include "user/callable/buffers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "io/hash.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

using Use = Buffer::Use;
using Bytes = std::vector<std::byte>;

template <class Real>
std::optional<std::string> first_beyond_tolerance(const Bytes& actual, const Bytes& expected,
                                                  const TuneOptions& options) {
  for (std::size_t at = 0; at < actual.size(); at += sizeof(Real)) {
    Real found = 0;
    Real wanted = 0;
    std::memcpy(&found, &actual[at], sizeof(Real));
    std::memcpy(&wanted, &expected[at], sizeof(Real));
    const double allowed =
        options.absolute_tolerance + options.relative_tolerance * std::abs(wanted);
    const bool passes = std::isfinite(wanted)
                            ? std::abs(found - wanted) <= allowed
                            : found == wanted || (std::isnan(found) && std::isnan(wanted));
    if (!passes)
      return fmt::format("element {} is {} and not {}", at / sizeof(Real), found, wanted);
  }
  return std::nullopt;
}

std::optional<std::string> difference(const detail::Bytes& type, const Bytes& actual,
                                      const Bytes& expected, const TuneOptions& options) {
  if (actual == expected) return std::nullopt;
  if (type.kind == 'f' && type.element_bytes == sizeof(float))
    return first_beyond_tolerance<float>(actual, expected, options);
  if (type.kind == 'f' && type.element_bytes == sizeof(double))
    return first_beyond_tolerance<double>(actual, expected, options);
  const auto at =
      static_cast<std::size_t>(std::ranges::mismatch(actual, expected).in1 - actual.begin());
  return fmt::format("element {} differs", at / type.element_bytes);
}

}  // namespace

CallableBuffers::CallableBuffers(std::vector<Buffer> buffers, const TuneOptions& options,
                                 Device& device)
    : buffers_(std::move(buffers)), options_(options), device_(device) {
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    if (buffers_[i].bytes.data == nullptr || buffers_[i].bytes.count == 0)
      throw InputError(fmt::format("buffer {} is null or empty", i));
  }
  start_ = first_ = read();
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    if (buffers_[i].use == Use::output) std::ranges::fill(start_[i], std::byte{0xff});
  }
}

std::string CallableBuffers::hash() const {
  Hash hash;
  hash.add(fmt::format("{} {} {}", options_.absolute_tolerance, options_.relative_tolerance,
                       options_.unchecked));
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

void CallableBuffers::prepare_run() { write(start_, std::exchange(inputs_changed_, false)); }

// A run that threw was never checked, and may have changed an input too.
void CallableBuffers::restore() {
  fault_in(read(), first_);
  write(first_, std::exchange(inputs_changed_, false));
}

std::optional<std::string> CallableBuffers::fault_in(const Contents& actual,
                                                     const Contents& expected) {
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    if (buffers_[i].use != Use::input || actual[i] == first_[i]) continue;
    inputs_changed_ = true;
    return fmt::format("it changed its input, buffer {}", i);
  }
  for (std::size_t i = 0; i < buffers_.size() && !options_.unchecked; ++i) {
    if (const auto fault = difference(buffers_[i].bytes, actual[i], expected[i], options_))
      return fmt::format("in buffer {}, {}", i, *fault);
  }
  return std::nullopt;
}

}  // namespace tilewright
