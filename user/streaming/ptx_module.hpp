// Reads PTX as a list of statements, just far enough to rewrite some of them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tilewright::ptx {

/// As in `@%p1 ld.global.f32 %f1, [%rd2+8];`.
struct Instruction {
  std::string guard{};                ///< Such as "%p1" or "!%p1". Empty if it always runs.
  std::vector<std::string> opcode{};  ///< Its parts: "ld", "global" and "f32".
  std::vector<std::string> operands{};

  bool is(std::string_view root) const { return opcode.front() == root; }
  bool has(std::string_view qualifier) const;
  /// Whether a qualifier starts so, as "shared::cta" does with "shared".
  bool has_prefix(std::string_view prefix) const;
  std::string text() const;
};

struct Statement {
  std::string text;  ///< With no comments. This is what is written out again.
  std::optional<Instruction> instruction{};
};

/// A kernel (`.entry`) or a device function (`.func`) with a body.
struct Function {
  std::string name;
  std::vector<std::string> parameters;
  bool is_kernel;
  std::size_t header;  ///< The position of its first statement. Its opening brace is the next.
  std::size_t end;     ///< That of its closing brace.
};

struct Module {
  explicit Module(std::string_view text);
  std::string text() const;

  std::vector<Statement> statements;
  std::vector<Function> functions;
};

/// The registers and symbols that an operand names, such as "%rd2" in "[%rd2+8]".
std::vector<std::string> names_in(std::string_view operand);

inline bool is_address(std::string_view operand) { return operand.starts_with('['); }

}  // namespace tilewright::ptx
