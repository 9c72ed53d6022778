// A user's function for `map`: its sources, its types and its arguments.
#pragma once

#include <filesystem>
#include <string>

#include "device/kernel_source.hpp"
#include "io/npy.hpp"
#include "kernels/map/detail/layout.hpp"
#include "kernels/map/detail/signature.cuh"
#include "runtime/core/arguments.hpp"
#include "tilewright/map.hpp"

namespace tilewright {

using MapArguments = decltype(MapOptions::arguments);

struct CheckedFunction {
  std::string name;   ///< Its configurations are filed under this, as their `dtype`.
  SourceFiles files;  ///< The sources of the kernel that calls it.
  MapSignature signature;
  std::vector<std::string> options{};
  ElementLayout in{};
  ElementLayout out{};
  std::optional<UserCode> user{};

  KernelSource kernel(Index threads) const;
  /// Throws InputError unless the function takes that many, and each fits its parameter.
  Scalars scalars(const MapArguments& arguments) const;
  /// Throws InputError unless the array's elements can be passed to the function.
  void require_input(const NpyFile& array) const;
  /// The same for a calling program's elements, in both directions.
  void require_arrays(const detail::HostType& in_type, const detail::HostType& out_type) const;
};

std::string describe(const MapType& type);

CheckedFunction built_in_function();

/// Compiles it, with or without a GPU. A fault is an InputError that points at the user's line.
CheckedFunction check_function(const MapFunction& function, int capability);

/// Throws InputError.
MapFunction read_function(const std::filesystem::path& path);
MapArguments parse_arguments(const std::vector<std::string>& texts);

}  // namespace tilewright
