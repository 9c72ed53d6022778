// Takes tuned values as compile-time constants, with no library. The header comes from:
//
//   tilewright export --format header -o tilewright_configs.hpp
#include <cstdio>

#include "tilewright_configs.hpp"

int main() {
  constexpr auto config = tilewright_configs::find("transpose", "f32", {8192, 8192});
  constexpr long long tile = config.get("tile", 32);  // 32 if nothing was tuned.
  std::printf("tile %lld (%s)\n", tile, config.exact ? "exact" : "not tuned for this shape");
}
