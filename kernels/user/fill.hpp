#pragma once

#include <optional>
#include <string>

#include "device/host_memory.hpp"
#include "kernels/user/number_type.hpp"

namespace tilewright {

/// A number that all configurations share. So a parameter in it is its list, unless that has one
/// value.
Value shared_number(const Field& field, const python::Names& names,
                    const std::optional<std::string>& fallback = {});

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

}  // namespace tilewright
