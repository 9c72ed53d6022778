#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "device/kernel_source.hpp"
#include "tilewright/error.hpp"

namespace tilewright {

/// `what()` has the compiler's first error.
class CompileError : public Error {
 public:
  using Error::Error;
};

struct Cubin {
  std::string code;
  std::string symbol{};  ///< The kernel's name, as it is mangled there.
  int registers = 0;     ///< A thread's.
  int spill_bytes = 0;   ///< What a thread stores to local memory for want of registers.
};

/// Compiles with NVRTC for sm_`capability`, or takes the result from the cache on disk. Needs no
/// GPU.
Cubin compile(const KernelSource& source, int capability);

std::vector<std::string> compiler_options(const KernelSource& source, int capability);

/// Such as "13.0".
std::string compiler_version();

/// The include folder of the toolkit that NVRTC comes from.
std::filesystem::path toolkit_headers();

}  // namespace tilewright
