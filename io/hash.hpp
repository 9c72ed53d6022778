#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace tilewright {

/// 64-bit FNV-1a over a list of texts. Hashes are stored in files, so `std::hash`, which may differ
/// between builds, will not do.
class Hash {
 public:
  Hash& add(std::string_view text) {
    for (const char byte : text) mix(static_cast<unsigned char>(byte));
    mix(0);  // Keeps ("ab", "c") apart from ("a", "bc").
    return *this;
  }

  std::string hex() const { return fmt::format("{:016x}", state_); }

 private:
  void mix(unsigned char byte) { state_ = (state_ ^ byte) * 0x100000001b3; }

  std::uint64_t state_ = 0xcbf29ce484222325;
};

}  // namespace tilewright
