// What the tracer recorded of one run. trace_format.hpp describes its files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace tilewright::program {

struct TracedKernel {
  std::string name;  ///< Demangled, with its signature.
  int registers = 0;
  std::int64_t shared_bytes = 0;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> launches{};  ///< Start and end, in ns.
};

struct TracedCopy {
  std::string_view bytes;
  /// As in OutputParameter, from the kernel that last could write there. It is "digest" if `bytes`
  /// is only a hash.
  std::string type;
  std::uint64_t source = 0;
  std::uint64_t host = 0;
  std::uint64_t pitch = 0;
  std::uint64_t rows = 1;
};

struct CudaError {
  int code = 0;
  std::string function;
  std::string name;

  bool operator==(const CudaError&) const = default;
};

struct Trace {
  int processes = 0;     ///< How many started CUDA.
  bool complete = true;  ///< If not, a process ended before the tracer had written all.
  std::string failure;   ///< Of the tracer itself.
  std::vector<CudaError> errors;
  std::vector<TracedKernel> kernels;  ///< In the order of their first launches.
  std::vector<TracedCopy> copies;     ///< In the order in which they were issued.
  /// Whether a kernel could write to memory that the host reads with no copy that we saw.
  bool has_unseen_outputs = false;

  std::vector<std::shared_ptr<const char>> mappings;  ///< They hold the bytes of the copies.
};

/// The trace stays valid when its folder is removed.
Trace read_trace(const std::filesystem::path& folder);

}  // namespace tilewright::program
