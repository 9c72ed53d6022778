#pragma once

#include <string>
#include <vector>

namespace tilewright {

/// Pointers into `texts`, and a null pointer after them, for a C function that takes an `argv`.
inline std::vector<char*> c_strings(const std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (const std::string& text : texts) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace tilewright
