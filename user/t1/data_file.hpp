#pragma once

#include <filesystem>

#include "io/npy.hpp"
#include "user/t1/number_type.hpp"

namespace tilewright {

/// A file with an argument's numbers: a NumPy array if its name ends in .npy, and else raw bytes.
class DataFile {
 public:
  /// Throws InputError if an array has another type.
  DataFile(std::filesystem::path path, const NumberType& type);
  DataFile(const NpyFile& array, const NumberType& type);

  const std::filesystem::path& path() const { return path_; }
  std::size_t bytes() const { return bytes_; }
  /// An array's numbers arrive as `a.ravel()` has them, in the host's byte order.
  void read(std::byte* to) const;

 private:
  std::filesystem::path path_;
  std::size_t offset_ = 0;
  std::size_t bytes_ = 0;
  std::size_t swapped_bytes_ = 0;  ///< The size of each number, if they are big-endian.
  Shape fortran_shape_;            ///< Empty for C order.
  std::size_t item_bytes_ = 0;
};

/// Throws an InputError that names the array and the argument, if their types differ.
void require_type(const NpyFile& array, const NumberType& type, const std::string& argument);

bool is_npy_name(const std::filesystem::path& path);

}  // namespace tilewright
