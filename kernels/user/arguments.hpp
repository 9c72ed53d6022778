// The arguments of a T1 file's kernel, at one problem size. Faults are InputErrors.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "device/host_memory.hpp"
#include "kernels/user/number_type.hpp"

namespace tilewright {

/// What an argument, or a reference, is filled with.
class Fill {
 public:
  Fill(const T1File& file, const Field& field, const python::Names& names, const NumberType& type,
       std::uint64_t usual_seed);

  /// In elements, if it comes from a file.
  std::optional<std::int64_t> size() const;
  /// Throws unless it has that many.
  void require(std::int64_t elements) const;
  /// The same each time.
  Memory make(std::int64_t elements) const;
  std::string hash() const;

 private:
  enum class Kind { constant, random, generator, file, poison };

  Value number_at(std::int64_t index) const;

  NumberType type_;
  Kind kind_ = Kind::constant;
  Value value_;  ///< The constant, or the bound of the random numbers.
  std::uint64_t seed_;
  std::optional<python::Expression> generator_;
  std::filesystem::path path_;
};

/// A number passes within absolute + relative |expected|.
struct Tolerance {
  double absolute = 0;
  double relative = 0;
  bool summed = false;  ///< If so, `absolute` is for the sum of all the differences.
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
  bool checked = false;
  bool changes_its_input = false;
  std::optional<Fill> expected{};  ///< Without it, what the default configuration gives.
  std::optional<Tolerance> tolerance{};

  std::size_t bytes() const { return elements * type.element_bytes(); }
};

/// At least one is checked.
std::vector<Argument> read_arguments(const T1File& file, const Shape& size);
std::string hash_of(const std::vector<Argument>& arguments);

/// For a file with no `ProblemSize`: the elements of its largest buffer.
std::int64_t largest_buffer(const T1File& file);

}  // namespace tilewright
