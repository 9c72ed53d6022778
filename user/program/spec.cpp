#include "user/program/spec.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "tilewright/error.hpp"

namespace tilewright::program {
namespace {

constexpr std::array<std::pair<std::string_view, std::string Spec::*>, 7> text_fields = {
    {{"--nvcc-flags", &Spec::nvcc_flags},
     {"--build", &Spec::build},
     {"--run", &Spec::run},
     {"--kernel", &Spec::kernel},
     {"--check", &Spec::check},
     {"--output-type", &Spec::output_type},
     {"--stamp", &Spec::stamp}}};

}  // namespace

std::vector<std::string> Spec::words() const {
  std::vector<std::string> all = {has_own_build() ? "--folder=" + folder.string()
                                                  : "--base=" + base.string()};
  for (const std::filesystem::path& source : sources) all.push_back("--source=" + source.string());
  for (const auto& [name, field] : text_fields) {
    if (!(this->*field).empty()) all.push_back(fmt::format("{}={}", name, this->*field));
  }
  for (const std::string& argument : arguments) all.push_back("--args=" + argument);
  for (const auto& [name, values] : parameters.values) {
    for (const Value& value : values)
      all.push_back(fmt::format("--set={}={}", name, format_value(value)));
  }
  for (const std::string& condition : conditions) all.push_back("--where=" + condition);
  return all;
}

Spec Spec::from_words(const std::vector<std::string>& words) {
  Spec spec;
  for (const std::string& word : words) {
    const std::string name = word.substr(0, word.find('='));
    const std::string value = word.substr(std::min(name.size() + 1, word.size()));
    if (name == "--folder") spec.folder = value;
    if (name == "--base") spec.base = value;
    if (name == "--source") spec.sources.emplace_back(value);
    if (name == "--args") spec.arguments.push_back(value);
    if (name == "--set") spec.parameters.set(value);
    if (name == "--where") spec.conditions.push_back(value);
    for (const auto& [own, field] : text_fields) {
      if (name == own) spec.*field = value;
    }
  }
  if (spec.folder.empty() == spec.sources.empty())
    throw InputError("the record of a program names neither its sources nor its folder");
  return spec;
}

std::vector<std::string> split_words(std::string_view text) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (quote == 0 && std::isspace(static_cast<unsigned char>(letter)) != 0) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (letter == '\\' && quote != '\'' && i + 1 < text.size()) {
      words.back() += text[++i];
    } else if (quote == 0 ? letter == '"' || letter == '\'' : letter == quote) {
      quote = quote == 0 ? letter : '\0';
    } else {
      words.back() += letter;
    }
  }
  if (quote != 0) throw InputError(fmt::format("a {} is not closed in: {}", quote, text));
  return words;
}

}  // namespace tilewright::program
