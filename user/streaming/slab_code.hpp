#pragma once

#include "device/compiler.hpp"
#include "user/streaming/layout.hpp"
#include "user/streaming/rewrite.hpp"
#include "user/t1/loaded_kernel.hpp"

namespace tilewright {

/// The kernel does not touch its arrays as they are declared, or cannot run in slabs at all.
class WrongDeclaration : public InputError {
 public:
  using InputError::InputError;
};

/// One configuration of a user's kernel, as far as it must be compiled to bind its arrays.
struct SlabCode {
  /// It compiles, and needs no GPU. Throws CompileError, or WrongDeclaration.
  SlabCode(const KernelFile& file, const Config& config, SlabLayout declared,
           const DeviceInfo& device);

  /// The machine code that runs one slab.
  Cubin assemble() const;
  Index blocks() const { return dimensions.grid.at(interface.axis); }

  KernelSource source;
  Dimensions dimensions;  ///< Of the whole grid.
  int capability;
  Cubin ptx;  ///< Rewritten for slabs.
  Signature signature;
  SlabLayout layout;                   ///< With what the signature adds.
  std::vector<std::size_t> positions;  ///< Of each array among the parameters.
  std::vector<std::size_t> windows;    ///< Of each array, or 0 if the kernel gets its real address.
  SlabInterface interface;
};

}  // namespace tilewright
