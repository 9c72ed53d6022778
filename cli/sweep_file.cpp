// In a sweep file, each key is the name of a flag and is read as that flag is. So the file has no
// rules of its own, and always matches the command line.
#include "cli/sweep_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "tilewright/error.hpp"
#include "tuner/evaluation_json.hpp"
#include "user/t1/t1_file.hpp"

namespace tilewright {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_entries = 1000;
constexpr std::array path_keys = {"function", "sample", "matrix", "factors", "lower", "upper"};

std::vector<Option> options_of(SweepFlags& flags) {
  Command command;
  flags.add_to(command);
  return command.options;
}

std::string key_of(std::string name) {
  name.erase(0, name.find_first_not_of('-'));
  std::ranges::replace(name, '-', '_');
  return name;
}

std::string word_of(const Json& value, const std::string& key) {
  if (value.is_string()) return value;
  if (value.is_number()) return value.dump();
  throw InputError(
      fmt::format("\"{}\" cannot hold this {}: give a text or a number", key, value.type_name()));
}

std::vector<std::string> words_of(const Json& value, const std::string& key) {
  if (value.is_structured() && value.empty())
    throw InputError(fmt::format("\"{}\" is empty: fill it in, or leave it out", key));
  std::vector<std::string> words;
  if (key == "set" && value.is_object()) {
    for (const auto& [name, values] : value.items())
      words.push_back(fmt::format("{}={}", name, fmt::join(words_of(values, name), ",")));
  } else if (!value.is_array()) {
    words = {word_of(value, key)};
  } else if (key == "shape") {
    // A list of numbers, which is how best.json writes a shape, is read as if joined by commas.
    std::vector<std::string> items;
    for (const Json& item : value)
      items.push_back(item.is_array() ? fmt::format("{}", fmt::join(words_of(item, "a side"), "x"))
                                      : word_of(item, key));
    const bool numbers =
        std::all_of(value.begin(), value.end(), [](const Json& item) { return item.is_number(); });
    words = {fmt::format("{}", fmt::join(items, numbers ? "," : ";"))};
  } else {
    for (const Json& item : value) words.push_back(word_of(item, key));
  }
  return words;
}

void set(SweepFlags& flags, const std::string& spelled, const Json& value, const fs::path& folder) {
  const std::string key = key_of(spelled);
  std::vector<std::string> keys;
  for (const Option& option : options_of(flags)) {
    if (keys.emplace_back(key_of(option.name)) != key) continue;
    if (Text* const* text = std::get_if<Text*>(&option.target)) {
      const std::string word = word_of(value, key);
      const bool is_path =
          std::ranges::count(path_keys, key) > 0 || (key == "op" && T1File::is_named_by(word));
      **text = is_path ? (folder / word).string() : word;
    } else if (bool* const* flag = std::get_if<bool*>(&option.target)) {
      if (!value.is_boolean()) throw InputError(fmt::format("\"{}\" must be true or false", key));
      **flag = value;
    } else {
      std::vector<std::string>& words = *std::get<std::vector<std::string>*>(option.target);
      words = value.is_null() && key == "memory_limit" ? std::vector<std::string>()
                                                       : words_of(value, key);
      if (key == "sources") {
        for (std::string& word : words) word = folder / word;
      }
    }
    return;
  }
  throw InputError(fmt::format("there is no key \"{}\": use {}", spelled, fmt::join(keys, ", ")));
}

void lay_over(SweepFlags& entry, SweepFlags& command_line) {
  const std::vector<Option> own = options_of(entry);
  const std::vector<Option> typed = options_of(command_line);
  for (std::size_t i = 0; i < own.size(); ++i) {
    std::visit(
        [&]<class T>(T* given) {
          if (*given != T()) *std::get<T*>(own[i].target) = *given;
        },
        typed[i].target);
  }
}

/// A program has no parameters but those that `--set` names.
SweepFlags with_parameters(SweepFlags flags) {
  if (flags.problem.names_program()) flags.problem.program.parameters = flags.selection.selection();
  return flags;
}

}  // namespace

std::vector<SweepFlags> sweep_entries(SweepFlags command_line) {
  if (command_line.problem.names_program() && !command_line.problem.op.value().ends_with(".json"))
    return {with_parameters(command_line)};
  const Text path = command_line.problem.op;
  if (!path || !T1File::is_named_by(*path)) return {command_line};
  const Json file = read_typed_json(*path);
  if (file.contains("ConfigurationSpace")) return {command_line};
  if (!file.contains("sweep") || !file["sweep"].is_array() || file["sweep"].empty()) {
    throw InputError(
        fmt::format("{} is neither a T1 problem, with a ConfigurationSpace, nor a sweep file, with "
                    "a \"sweep\" that lists problems",
                    *path));
  }
  if (file["sweep"].size() > most_entries)
    throw InputError(fmt::format("{} has over {} entries: split it", *path, most_entries));
  command_line.problem.op.reset();

  const fs::path folder = fs::path(*path).parent_path();
  std::vector<SweepFlags> entries;
  std::string origin = *path + ": ";
  try {
    SweepFlags shared;
    for (const auto& [key, value] : file.items()) {
      if (key != "sweep") set(shared, key, value, folder);
    }
    for (const Json& item : file["sweep"]) {
      SweepFlags& entry = entries.emplace_back(shared);
      entry.origin = origin = fmt::format("{}, entry {}: ", *path, entries.size());
      if (!item.is_object())
        throw InputError(R"(it must be an object, such as {"op": "transpose"})");
      for (const auto& [key, value] : item.items()) set(entry, key, value, folder);
      if (!entry.problem.op) throw InputError("it has no \"op\": name an operation or a T1 file");
      lay_over(entry, command_line);
      Text& op = entry.problem.op;
      if (entry.problem.names_program() && !T1File::is_named_by(*op)) op = folder / *op;
      entry.problem.program.base = folder;
      entry = with_parameters(entry);
    }
  } catch (const InputError& error) {
    throw InputError(origin + error.what());
  }
  return entries;
}

}  // namespace tilewright
