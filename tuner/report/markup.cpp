#include "tuner/report/markup.hpp"

namespace tilewright::report {

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char letter : text) {
    if (std::string_view("&<>\"'\n\t").find(letter) != std::string_view::npos) {
      safe += fmt::format("&#{};", static_cast<int>(letter));
    } else if (static_cast<unsigned char>(letter) < ' ') {
      safe += "\uFFFD";  // HTML allows the other control characters in no form.
    } else {
      safe += letter;
    }
  }
  return safe;
}

std::string shortened(std::string_view text, std::size_t most) {
  std::size_t characters = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool continues_one = (static_cast<unsigned char>(text[i]) & 0xC0) == 0x80;
    if (!continues_one && ++characters > most) return std::string(text.substr(0, i)) + "…";
  }
  return std::string(text);
}

}  // namespace tilewright::report
