// NumPy's `.npy` format, versions 1.0 to 3.0.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include "io/file_version.hpp"
#include "io/files.hpp"
#include "io/quantities.hpp"

namespace tilewright {

/// An element type of fixed size.
struct NpyType {
  std::string descr{};  ///< As a header spells it, with its quotes or brackets.
  char kind = 'V';      ///< NumPy's letter, such as 'f'. A structure is 'V'.
  std::int64_t bytes = 0;
  bool big_endian = false;  ///< Whether any field is big-endian.
  bool utf8 = false;        ///< Whether `descr` is UTF-8, as in version 3.0, or Latin-1.
};

struct NpyHeader {
  NpyType type{};
  bool fortran_order = false;
  Shape shape{};

  /// These two throw InputError past 2^56.
  std::int64_t elements() const;
  std::size_t data_bytes() const;
};

struct PythonLiteral;

/// The shape in a structure's field (name, type, shape). It is empty if the field has none.
Shape sub_array_shape(const PythonLiteral& field);

/// These two throw InputError.
NpyType parse_npy_type(std::string_view descr);
NpyHeader parse_npy_header(std::string_view dictionary);

/// The bytes that precede a file's data, in the oldest format version that can hold the header.
std::string npy_preamble(const NpyHeader& header);

/// A file that is open for reading, and long enough for all that its header promises.
struct NpyFile {
  /// Throws an InputError that names the file.
  explicit NpyFile(const std::filesystem::path& path);

  std::string name;
  Descriptor file;
  NpyHeader header;
  std::size_t data_offset = 0;
  FileVersion version{};           ///< When it was opened.
  std::size_t trailing_bytes = 0;  ///< Bytes after the array, as repeated numpy.save leaves.
};

}  // namespace tilewright
