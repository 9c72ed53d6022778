// Checks the arguments of `tilewright run` against the T1 file. Every mistake is an InputError.
#pragma once

#include <map>

#include "cli/jobs/file_job.hpp"
#include "user/t1/operation.hpp"

namespace tilewright {

struct KernelRequest {
  std::filesystem::path t1_file;
  std::vector<std::string> arguments{};  ///< Each is NAME=VALUE.
  Shape size{};                          ///< By default it follows from the inputs' shapes.
  KernelLoaders loaders{};
};

/// The files of one `Vector` or `Symbol`.
struct ArgumentFiles {
  const NpyFile* input = nullptr;
  std::optional<std::filesystem::path> output{};
};

struct RequestedKernel {
  /// Its file has the scalars that were given, and its size is that of the inputs.
  UserKernel kernel;
  std::map<std::string, ArgumentFiles> files;  ///< By the argument's name.
};

/// Opens the inputs through the job, and checks their types and shapes.
RequestedKernel resolve(const KernelRequest& request, FileJob& job);

}  // namespace tilewright
