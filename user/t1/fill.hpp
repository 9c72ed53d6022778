#pragma once

#include <optional>
#include <string>

#include "device/host_memory.hpp"
#include "user/t1/data_file.hpp"

namespace tilewright {

/// A number that is the same for all configurations. In its expression, a parameter's name
/// therefore means the list of its values, unless it has only one.
Value shared_number(const Field& field, const python::Names& names,
                    const std::optional<std::string>& fallback = {});

/// Its `FillType`. That is Constant by default, or BinaryRaw if `DataSource` names a .npy file.
std::string fill_type(const Field& field);

/// What an argument, or a reference, is filled with.
class Fill {
 public:
  Fill(const T1File& file, const Field& field, const python::Names& names, const NumberType& type,
       std::uint64_t usual_seed);

  /// The length in elements, if the data comes from a file.
  std::optional<std::int64_t> size() const;
  /// Throws unless it can supply that many elements.
  void require(std::int64_t elements) const;
  bool is_random() const { return kind_ == Kind::random; }
  bool is_poison() const { return kind_ == Kind::poison; }
  bool is_zero() const { return kind_ == Kind::constant && !python::of_value(value_).truth(); }
  /// The contents are reproducible. Each value of `draw` gives different random numbers.
  Memory make(std::int64_t elements, std::uint64_t draw = 0) const;
  std::string hash() const;

 private:
  enum class Kind { constant, random, generator, file, poison };

  Value number_at(std::int64_t index, std::uint64_t draw) const;

  NumberType type_;
  Kind kind_ = Kind::constant;
  Value value_;  ///< The constant, or the bound of the random numbers.
  std::uint64_t seed_;
  std::optional<python::Expression> generator_;
  std::optional<DataFile> file_;
};

}  // namespace tilewright
