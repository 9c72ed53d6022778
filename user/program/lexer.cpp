#include "user/program/lexer.hpp"

namespace tilewright::program {
namespace {

/// Sorts lines into code and directives, and leaves out those that can never be compiled.
class LineSorter {
 public:
  void add(const TokenList& line) {
    const std::string_view name = line[0] == "#" && line.size() > 1 ? line[1] : "";
    if (dead_depth_ > 0) {
      if (name.starts_with("if")) ++dead_depth_;
      if (name == "endif" || (dead_depth_ == 1 && name.starts_with("el"))) --dead_depth_;
      if (dead_depth_ > 0) return;
    }
    if (line[0] != "#") result.code.insert(result.code.end(), line.begin(), line.end());
    if (!name.empty()) result.directives.emplace_back(line.begin() + 1, line.end());
    if ((name == "if" || name == "elif") && line.size() == 3 && line[2] == "0") dead_depth_ = 1;
  }

  LexedSource result;

 private:
  int dead_depth_ = 0;
};

}  // namespace

LexedSource lex(std::string_view source) {
  LineSorter sorter;
  for (const TokenList& line : token_lines(source)) sorter.add(line);
  return std::move(sorter.result);
}

}  // namespace tilewright::program
