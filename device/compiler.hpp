#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "device/kernel_source.hpp"
#include "tilewright/error.hpp"

namespace tilewright {

/// `what()` has the compiler's first error.
class CompileError : public Error {
 public:
  explicit CompileError(const std::string& message, const std::string& log = "")
      : Error(message), log_(std::make_shared<std::string>(log)) {}

  /// All that the compiler printed.
  const std::string& log() const { return *log_; }

 private:
  std::shared_ptr<const std::string> log_;  // Copying an exception must not throw.
};

/// A source file was edited after its hash was taken.
class SourceChanged : public Error {
 public:
  using Error::Error;
};

/// What users' code is compiled for where there is no GPU, to learn its types.
inline constexpr int capability_without_a_gpu = 90;

struct Cubin {
  std::string code;         ///< For a GPU that NVRTC does not know: PTX, and no counts below.
  std::string symbol{};     ///< The kernel's mangled name.
  int registers = 0;        ///< Per thread.
  int spill_bytes = 0;      ///< Register spill stores to local memory, per thread.
  std::string probe{};      ///< The mangled name of `KernelSource::probe`.
  bool syncs_grid = false;  ///< If so, it needs a cooperative launch.
  bool by_nvcc = false;
};

/// Compiles for sm_`capability`, or takes the result from the cache on disk. Needs no GPU. It uses
/// NVRTC, or nvcc for a user's code that NVRTC cannot compile.
Cubin compile(const KernelSource& source, int capability);

/// Chooses the target among the architectures that NVRTC knows: the GPU's own ("sm_90"), or else
/// the binary-compatible first one of its generation, or else the latest PTX ("compute_120"), which
/// the driver compiles just in time.
std::string target_for(int capability, const std::vector<int>& known);

std::vector<std::string> compiler_options(const KernelSource& source, int capability);

/// NVRTC's version, such as "13.0".
std::string compiler_version();

/// The include folder of the toolkit that NVRTC comes from.
std::filesystem::path toolkit_headers();

}  // namespace tilewright
