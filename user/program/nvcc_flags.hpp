#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace tilewright::program {

/// The values that a user's flags give to an option with any of these names. It reads "-Iinc",
/// "-I inc", "--include-path=a,b" and "-Xcompiler -Iinc".
std::vector<std::string> option_values(const std::vector<std::string>& flags,
                                       std::initializer_list<std::string_view> names);

/// Whether a flag is one of these, alone or followed by "=".
bool has_option(const std::vector<std::string>& flags,
                std::initializer_list<std::string_view> names);

}  // namespace tilewright::program
