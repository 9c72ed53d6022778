// A kernel's parameter types, and what may be passed for each.
#pragma once

#include <string>
#include <vector>

#include "device/kernel_source.hpp"
#include "tilewright/kernel.hpp"

namespace tilewright {

using detail::ArgumentType;

struct KernelParameter {
  ArgumentType type;
  bool points_at_const = false;
  std::size_t target_bytes = 0;  ///< The size of what it points at, if that is known.
};

using Signature = std::vector<KernelParameter>;

/// Adds a probe to the source, whose mangled name encodes the kernel's parameter types.
void add_signature_probe(KernelSource& source);
/// Takes the probe's mangled name.
Signature read_signature(const std::string& probe);

/// Structs, void pointers and bytes have no element type, so only their sizes are compared. The
/// signedness of integers is ignored.
bool suits(const ArgumentType& argument, const ArgumentType& parameter);

/// Such as "int32", "float*", or "12 bytes" for a struct.
std::string to_string(const ArgumentType& type);

struct NamedType {
  std::string name;
  ArgumentType type;
};

/// Throws an InputError that names the first argument which does not suit its parameter.
void require_matching(const Signature& signature, const std::vector<NamedType>& arguments);

}  // namespace tilewright
