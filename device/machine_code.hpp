// What can be read from a cubin, which is an ELF file, without a GPU.
#pragma once

#include <cstdint>

#include "device/compiler.hpp"
#include "io/hash.hpp"

namespace tilewright {

/// Adds the instructions, constants, shared memory and register count. Names and the line table do
/// not count. The cubin must not be PTX.
void add_machine_code(Hash& hash, const Cubin& cubin);

/// A hash of all that can affect a run, initialised `__device__` variables included. Two cubins
/// with the same hash behave alike.
std::string behaviour_hash(const Cubin& cubin);

bool is_ptx(const Cubin& cubin);
/// The kernel's `__shared__` arrays of a fixed size.
std::int64_t static_shared_bytes(const Cubin& cubin);

}  // namespace tilewright
