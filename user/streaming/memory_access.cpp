#include "user/streaming/memory_access.hpp"

#include <algorithm>
#include <regex>

namespace tilewright::ptx {
namespace {

/// Of the last type in the opcode, such as f32, b128 or bf16x2.
std::int64_t type_bits(const Instruction& instruction) {
  static const std::regex type("(?:[bsuf]|bf|tf)([0-9]{1,3})(x2)?");
  std::int64_t bits = 0;
  for (const std::string& part : instruction.opcode) {
    if (std::smatch match; std::regex_match(part, match, type))
      bits = std::stoll(match[1]) * (match[2].matched ? 2 : 1);
  }
  return bits;
}

std::int64_t vector_bytes(const Instruction& instruction) {
  const int lanes = instruction.has("v8")   ? 8
                    : instruction.has("v4") ? 4
                    : instruction.has("v2") ? 2
                                            : 1;
  return lanes * type_bits(instruction) / 8;
}

// As in `cp.async.ca.shared.global [to], [from], 16, source_size, cache_policy`.
MemoryAccess asynchronous_copy(const Instruction& instruction) {
  const std::size_t operands =
      instruction.operands.size() - (instruction.has("L2::cache_hint") ? 1 : 0);
  return {.address = 1,
          .bytes = std::stoll(instruction.operands.at(2), nullptr, 0),
          .source_size = operands > 3 ? instruction.operands[3] : ""};
}

// As in `wmma.load.a.sync.aligned.row.m16n16k16.f16 {registers}, [from], stride`.
MemoryAccess matrix_fragment(const Instruction& instruction, std::size_t address) {
  static const std::regex shape("m([0-9]{1,3})n([0-9]{1,3})k([0-9]{1,3})");
  MemoryAccess access = {.address = address, .writes = instruction.has("store")};
  for (const std::string& part : instruction.opcode) {
    std::smatch sides;
    if (instruction.operands.size() < 3 || !std::regex_match(part, sides, shape)) continue;
    // A is m by k, B is k by n, and the accumulator is m by n.
    std::int64_t rows = std::stoll(sides[instruction.has("b") ? 3 : 1]);
    std::int64_t cols = std::stoll(sides[instruction.has("a") ? 3 : 2]);
    if (instruction.has("col")) std::swap(rows, cols);
    access.element_bits = type_bits(instruction);
    access.bytes = cols * access.element_bits / 8;
    access.rows = rows;
    access.stride = 2;
  }
  return access;
}

}  // namespace

std::optional<MemoryAccess> global_access(const Instruction& instruction) {
  const std::vector<std::string>& operands = instruction.operands;
  const std::size_t address = std::ranges::find_if(operands, is_address) - operands.begin();
  // A prefetch of an address that does not exist does nothing.
  if (address == operands.size() || instruction.has_prefix("prefetch")) return std::nullopt;
  if (instruction.is("cp") && instruction.has("bulk")) {
    // Its state spaces come in the order of its operands: the target, and then the source.
    const auto is_space = [](const std::string& part) {
      return part == "global" || part.starts_with("shared");
    };
    const bool writes = *std::ranges::find_if(instruction.opcode, is_space) == "global";
    return MemoryAccess{.address = writes ? 0U : 1U, .writes = writes};
  }
  if (instruction.is("cp") && instruction.has("global")) return asynchronous_copy(instruction);
  for (const char* other_space : {"shared", "local", "const", "param"}) {
    if (instruction.has_prefix(other_space)) return std::nullopt;
  }
  if (instruction.is("wmma")) return matrix_fragment(instruction, address);
  const bool reads = instruction.is("ld") || instruction.is("ldu");
  const bool writes = instruction.is("st") || instruction.is("atom") || instruction.is("red");
  return MemoryAccess{address, writes, reads || writes ? vector_bytes(instruction) : 0};
}

}  // namespace tilewright::ptx
