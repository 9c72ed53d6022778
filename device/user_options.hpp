// Users' compiler options, which are usually written for nvcc, a whole program and another GPU.
#pragma once

#include <string>
#include <vector>

namespace tilewright {

struct UserOptions {
  std::vector<std::string> common{};  ///< For whichever compiler is used.
  std::vector<std::string> nvcc{};
};

/// Keeps the options that bear on device code. An item may hold several words, or an option's value
/// alone. Throws InputError.
UserOptions sort_options(const std::vector<std::string>& items);

bool is_for_nvrtc_alone(const std::string& option);

/// What follows the first "=", or the whole option if it has none.
std::string option_value(const std::string& option);

}  // namespace tilewright
