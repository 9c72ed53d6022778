// The arguments of a T1 file's kernel, at one problem size. Faults are InputErrors.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "user/t1/fill.hpp"

namespace tilewright {

/// A number passes if its error is at most max(floor, absolute + relative * |expected|).
struct Tolerance {
  double absolute = 0;
  double relative = 0;
  bool summed = false;  ///< If so, `absolute` is for the sum of all the differences.
  double floor = 0;
};

struct Argument {
  enum class Passing {
    scalar,
    buffer,
    symbol,  ///< Copied to the variable of its name.
    both,    ///< A buffer that is also copied to such a variable, if there is one.
  };

  std::string name;
  NumberType type;
  Passing passing;
  std::int64_t elements;
  Fill fill;
  bool checked = false;  ///< Whether it is an output that is compared.
  bool changes_its_input = false;
  bool read_only = false;
  bool declared_output = false;    ///< Declared so, and not by the default AccessType.
  std::optional<Fill> expected{};  ///< If absent, the default configuration's output.
  std::optional<Tolerance> tolerance{};
  int transfers = 0;  ///< How often a launch must move it to or from memory, at the least.

  std::size_t bytes() const { return elements * type.element_bytes(); }
};

/// An argument's `Size`, in elements.
std::int64_t size_of(const Field& argument, const python::Names& names);

/// At least one argument is checked, unless the file is marked as unchecked.
std::vector<Argument> read_arguments(const T1File& file, const Shape& size);
std::string hash_of(const std::vector<Argument>& arguments);

/// Their types, as in "int32,float*". It reads no data file.
std::string argument_types(const T1File& file);

/// The values of the integer scalar arguments at that size, as in "4096,8". They are usually
/// dimensions and counts, on which a configuration's correctness may depend. Those that come from a
/// file are left out.
std::string integer_scalars(const T1File& file, const Shape& size);

/// For a file with no `ProblemSize`: the elements of its largest buffer.
std::int64_t largest_buffer(const T1File& file);

}  // namespace tilewright
