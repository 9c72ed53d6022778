#include "runtime/core/timing.hpp"

#include <fmt/format.h>

#include "tilewright/error.hpp"

namespace tilewright {

std::string_view to_string(Cache cache) {
  if (cache == Cache::as_left) return "cache-as-left";
  return cache == Cache::cold ? "cold-cache" : "warm-cache";
}

Cache parse_cache(std::string_view text) {
  if (text == "cold" || text == "cold-cache") return Cache::cold;
  if (text == "warm" || text == "warm-cache") return Cache::warm;
  if (text == "cache-as-left") return Cache::as_left;
  throw InputError(fmt::format("'{}' is no state of the cache: use cold or warm", text));
}

}  // namespace tilewright
