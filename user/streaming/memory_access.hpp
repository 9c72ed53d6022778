#pragma once

#include <cstdint>

#include "user/streaming/ptx_module.hpp"

namespace tilewright::ptx {

/// What an instruction does to global memory, or to memory that may be global.
struct MemoryAccess {
  std::size_t address = 0;  ///< The position of that operand.
  bool writes = false;
  /// How far it reaches from the address. It is 0 if this cannot be told, as for a bulk copy.
  std::int64_t bytes = 0;
  /// For `cp.async`: the operand that says how many of those bytes are read, or whether any are.
  std::string source_size{};
  /// For `wmma`, whose `bytes` are those of one row: its rows, and the position of the operand with
  /// their stride in elements.
  std::int64_t rows = 1;
  std::size_t stride = 0;
  std::int64_t element_bits = 0;
};

std::optional<MemoryAccess> global_access(const Instruction& instruction);

}  // namespace tilewright::ptx
