// Reads what NVRTC, nvcc and ptxas print.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "device/compiler.hpp"

namespace tilewright {

/// The log's first error, as "file(line): error: ...", with no `source_folder` before the file's
/// name. Empty if there is none.
std::string first_error(const std::string& log, const std::filesystem::path& source_folder);

/// Whether the error comes from the configuration, as a failed static_assert or too much shared
/// memory does, so that another compiler would give it too.
bool rules_out_configuration(std::string_view error);

/// Throws the CompileError for this first error. If a parameter's macro may have replaced one of
/// the source's own names, it says so.
[[noreturn]] void throw_compile_error(const KernelSource& source, const std::string& error,
                                      const std::string& log);

/// Throws a CompileError if the source defines a parameter's macro again. Compilers only warn of
/// that, and would then give every configuration the same value.
void require_no_redefinition(const KernelSource& source, const std::string& log,
                             const std::filesystem::path& source_folder);

/// Takes the registers and spills of `cubin.symbol` from the output of `ptxas -v`.
void read_statistics(std::string log, Cubin& cubin);

/// Whether that kernel, or a function in its PTX, synchronizes the whole grid.
bool syncs_grid(std::string_view ptx, const std::string& symbol);

}  // namespace tilewright
