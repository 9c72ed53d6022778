#include "device/user_headers.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include "device/user_source.hpp"
#include "io/quantities.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

namespace fs = std::filesystem;

constexpr int deepest_folder = 8;

bool is_word_letter(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }

std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words(1);
  for (const char letter : text) {
    if (is_word_letter(letter)) {
      words.back() += letter;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

/// Without the blanks and block comments at its start.
std::string_view skip_blanks(std::string_view text) {
  while (true) {
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t")));
    const std::size_t end = text.starts_with("/*") ? text.find("*/", 2) : std::string_view::npos;
    if (end == std::string_view::npos) return text;
    text.remove_prefix(end + 2);
  }
}

/// The preprocessor directives, without their `#`, and with continued lines joined.
std::vector<std::string> directives_of(std::string_view text) {
  std::vector<std::string> directives;
  bool continued = false;
  for (const std::string& line : split(without_byte_order_mark(text), '\n')) {
    std::string_view rest = skip_blanks(line);
    // A comment that began on an earlier line may end here.
    if (!rest.starts_with('#') && rest.find("*/") != std::string_view::npos)
      rest = skip_blanks(rest.substr(rest.find("*/") + 2));
    if (continued) {
      directives.back() += line;
    } else if (rest.starts_with('#')) {
      directives.emplace_back(skip_blanks(rest.substr(1)));
    } else {
      continue;
    }
    continued = directives.back().ends_with('\\');
    if (continued) directives.back().pop_back();
  }
  return directives;
}

/// The first name between quotes or angle brackets, if there is one.
std::string enclosed_name(std::string_view text) {
  const std::size_t start = text.find_first_of("\"<");
  if (start == std::string_view::npos) return "";
  return std::string(text.substr(start + 1, text.find_first_of("\">", start + 1) - start - 1));
}

class HeaderFinder {
 public:
  HeaderFinder(std::vector<fs::path> search_path, const std::vector<std::string>& macro_values)
      : search_path_(std::move(search_path)) {
    for (const std::string& value : macro_values) learn(value);
  }

  IncludedHeaders find(std::string_view text) {
    scan(text, search_path_.at(0));
    // A header found through `#include MACRO` may define more such macros, so this repeats until it
    // finds nothing new.
    for (std::size_t known = SIZE_MAX; known != found_.size();) {
      known = found_.size();
      for (const fs::path& folder : std::set(computed_in_)) {
        for (const std::string& name : std::set(names_)) take_if_text(folder / name);
        take_spellable(folder, 0);
      }
    }
    // Each system header gets a wrapper that hides the parameters' macros. A wrapper would make
    // __has_include true for a missing header, so the headers that it tests get none.
    std::erase_if(system_,
                  [&](const std::string& name) { return tested_.find(name) != std::string::npos; });
    return {found_, system_};
  }

 private:
  void scan(std::string_view text, const fs::path& folder) {
    for (const std::string& directive : directives_of(text)) {
      if (directive.starts_with("define")) learn(directive);
      if (directive.find("__has_include") != std::string::npos) tested_ += directive;
      if (!directive.starts_with("include")) continue;
      const std::string_view operand = skip_blanks(
          std::string_view(directive).substr(directive.starts_with("include_next") ? 12 : 7));
      if (operand.starts_with('"') || operand.starts_with('<')) {
        include(enclosed_name(operand), folder);
        continue;
      }
      learn(operand);
      computed_in_.insert(folder);
      computed_in_.insert(search_path_.begin(), search_path_.end());
    }
  }

  /// Records the file names and words in text that a macro may expand to.
  void learn(std::string_view text) {
    if (const std::string name = enclosed_name(text); !name.empty()) names_.insert(name);
    for (const std::string& word : words_of(text)) words_.insert(word);
    climbs_ = climbs_ || text.find("../") != std::string_view::npos;
  }

  void include(const std::string& name, const fs::path& folder) {
    bool is_own = take(folder / name);
    for (const fs::path& other : search_path_) is_own = take(other / name) || is_own;
    const auto is_plain = [](char letter) {
      return is_word_letter(letter) || letter == '.' || letter == '/' || letter == '-' ||
             letter == '+';
    };
    if (!is_own && !name.empty() && is_word_letter(name[0]) && is_word_letter(name.back()) &&
        std::ranges::all_of(name, is_plain) && name.find("..") == std::string::npos)
      system_.insert(name);
  }

  /// Returns whether the file exists.
  bool take(const fs::path& path) {
    std::error_code missing;  // The compiler reports a missing header, with its line.
    const fs::path header = fs::canonical(path, missing);
    if (!fs::is_regular_file(header, missing)) return false;
    if (!found_.contains(header))
      scan(found_[header] = read_user_source(header), header.parent_path());
    return true;
  }

  void take_if_text(const fs::path& guess) {
    try {
      take(guess);
    } catch (const InputError&) {
      // The guess may be a data file and not a header, which is no error.
    }
  }

  /// Whether stringizing (#) and token pasting (##) could build this name from the macros' words.
  bool is_spellable(const std::string& name) const {
    return std::ranges::all_of(words_of(name), [&](const std::string& word) {
      std::vector<bool> ends_a_piece(word.size() + 1);
      ends_a_piece[0] = true;
      for (std::size_t start = 0; start < word.size(); ++start) {
        for (std::size_t end = start + 1; ends_a_piece[start] && end <= word.size(); ++end) {
          if (words_.contains(word.substr(start, end - start))) ends_a_piece[end] = true;
        }
      }
      return static_cast<bool>(ends_a_piece.back());
    });
  }

  void take_spellable(const fs::path& folder, int depth) {
    std::error_code unreadable;
    if (climbs_ && depth == 0) take_spellable(folder / "..", 1);
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
      if (!is_spellable(entry.path().filename())) continue;
      if (entry.is_directory(unreadable)) {
        if (depth < deepest_folder) take_spellable(entry.path(), depth + 1);
      } else if (entry.path().has_extension()) {  // Skips what is probably an executable.
        take_if_text(entry.path());
      }
    }
  }

  std::vector<fs::path> search_path_;
  SourceFiles found_;
  std::set<std::string> system_;
  std::string tested_;              ///< The directives that use __has_include.
  std::set<fs::path> computed_in_;  ///< Where an `#include MACRO` would look.
  std::set<std::string> names_;     ///< The file names that macros quote.
  std::set<std::string> words_;     ///< Every word that occurs in a macro.
  bool climbs_ = false;             ///< Whether a macro contains "../".
};

}  // namespace

IncludedHeaders find_headers(std::string_view text, const std::vector<fs::path>& search_path,
                             const std::vector<std::string>& macro_values) {
  return HeaderFinder(search_path, macro_values).find(text);
}

}  // namespace tilewright
