#include "user/program/patch.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tilewright::program {
namespace {

constexpr std::size_t context_lines = 3;

using Lines = std::vector<std::string>;

/// Each line keeps its ending.
Lines lines_of(std::string_view text) {
  Lines lines;
  while (!text.empty()) {
    lines.emplace_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

/// The old lines from `first` up to `last`, counted from 0, and those that take their place.
struct Change {
  std::size_t first;
  std::size_t last;
  Lines lines;
};

std::vector<Change> changes_of(const std::string& text, const std::vector<Edit>& edits) {
  const auto line_at = [&](std::size_t offset) {
    return line_of(text, std::string_view(text).substr(offset)) - 1;
  };
  const Lines old = lines_of(text);
  std::vector<Change> changes;
  for (auto edit = edits.begin(); edit != edits.end();) {
    // Edits on the same line make one change.
    const std::size_t begin = edit->begin == 0 ? 0 : text.rfind('\n', edit->begin - 1) + 1;
    std::size_t end = 0;
    std::vector<Edit> group;
    do {
      group.push_back({edit->begin - begin, edit->end - begin, edit->text});
      end = std::min(text.find('\n', edit->end), text.size() - 1) + 1;
      ++edit;
    } while (edit != edits.end() && edit->begin < end);
    Change change = {line_at(begin), line_at(end - 1) + 1,
                     lines_of(edited(text.substr(begin, end - begin), group))};
    if (change.lines.back() == old[change.last - 1]) {  // Lines were only put in front of it.
      change.lines.pop_back();
      --change.last;
    }
    if (changes.empty() || changes.back().last < change.first)
      changes.push_back({change.first, 0, {}});
    changes.back().last = change.last;
    std::ranges::move(change.lines, std::back_inserter(changes.back().lines));
  }
  return changes;
}

void add_line(char mark, const std::string& line, std::string& diff) {
  diff += mark + line + (line.ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
}

std::string hunks_of(const std::string& text, const std::vector<Edit>& edits) {
  const Lines old = lines_of(text);
  const std::vector<Change> changes = changes_of(text, edits);
  std::string hunks;
  std::size_t added = 0;
  std::size_t removed = 0;
  for (auto change = changes.begin(); change != changes.end();) {
    const std::size_t first = change->first - std::min(change->first, context_lines);
    const std::size_t new_first = first + added - removed;
    std::string body;
    std::size_t next = first;
    do {
      while (next < change->first) add_line(' ', old[next++], body);
      while (next < change->last) add_line('-', old[next++], body);
      for (const std::string& line : change->lines) add_line('+', line, body);
      added += change->lines.size();
      removed += change->last - change->first;
      ++change;
    } while (change != changes.end() && change->first <= next + 2 * context_lines);
    for (const std::size_t last = std::min(old.size(), next + context_lines); next < last;)
      add_line(' ', old[next++], body);
    hunks += fmt::format("@@ -{},{} +{},{} @@\n{}", first + 1, next - first, new_first + 1,
                         next + added - removed - new_first, body);
  }
  return hunks;
}

/// Both git and patch read a name in C's quotes, which it needs if it has a space or worse.
std::string header_name(const std::string& name) {
  std::string escaped;
  for (const unsigned char letter : name) {
    const bool is_plain = letter >= ' ' && letter != '"' && letter != '\\';
    escaped +=
        is_plain ? std::string(1, static_cast<char>(letter)) : fmt::format("\\{:03o}", letter);
  }
  return escaped == name && name.find(' ') == std::string::npos ? name : '"' + escaped + '"';
}

}  // namespace

std::string unified_diff(const SourceTexts& texts, const Edits& edits,
                         const std::filesystem::path& root) {
  std::string diff;
  for (const auto& [path, list] : edits) {
    const std::string name = path.lexically_relative(root);
    diff += fmt::format("--- {}\n+++ {}\n{}", header_name("a/" + name), header_name("b/" + name),
                        hunks_of(texts.at(path), list));
  }
  return diff;
}

}  // namespace tilewright::program
