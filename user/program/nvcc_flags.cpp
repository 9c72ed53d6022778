#include "user/program/nvcc_flags.hpp"

#include <algorithm>
#include <utility>

#include "io/quantities.hpp"

namespace tilewright::program {

std::vector<std::string> option_values(const std::vector<std::string>& flags,
                                       std::initializer_list<std::string_view> names) {
  std::vector<std::string> values;
  bool wants_value = false;
  for (std::string flag : flags) {
    if (flag.starts_with("-Xcompiler=")) flag.erase(0, flag.find('=') + 1);
    bool in_list = std::exchange(wants_value, false);
    for (std::string piece : split(flag, ',')) {
      if (piece.starts_with('-')) in_list = false;
      for (const std::string_view name : names) {
        if (!piece.starts_with(name)) continue;
        piece.erase(0, name.size() + (piece[name.size()] == '=' ? 1 : 0));
        in_list = true;
        wants_value = piece.empty();
      }
      if (in_list && !piece.empty()) values.push_back(piece);
    }
  }
  return values;
}

bool has_option(const std::vector<std::string>& flags,
                std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(flags, [&](std::string_view flag) {
    return std::ranges::count(names, flag.substr(0, flag.find('='))) > 0;
  });
}

}  // namespace tilewright::program
