#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/json.hpp"
#include "tilewright/error.hpp"
#include "user/expression/expression.hpp"

namespace tilewright {

/// The file is valid T1, but asks for data that cannot be had here.
class DataUnavailable : public InputError {
 public:
  using InputError::InputError;
};

/// A value in a JSON file, with its path for error messages. The document must outlive it. A null
/// counts as missing.
class Field {
 public:
  Field(const Json* json, std::string file, std::string key = "")
      : json_(json), file_(std::move(file)), key_(std::move(key)) {}

  bool present() const { return json_ != nullptr && !json_->is_null(); }
  std::string where() const { return key_.empty() ? file_ : file_ + ": " + key_; }
  [[noreturn]] void refuse(std::string_view fault) const;

  Field operator[](const std::string& key) const;
  /// The items of an array. Any other value is a list of one, and a missing value an empty list.
  std::vector<Field> items() const;
  /// Applies to an object. Any other value gives an empty result.
  std::vector<std::string> keys() const;

  /// Without a fallback, the value must be present.
  std::string text(const std::optional<std::string>& fallback = {}) const;
  double number(std::optional<double> fallback = {}) const;
  /// Whether it is true by Python's rules. A missing value is false.
  bool is_true() const;
  /// A string is parsed as a Python expression, and any other value is taken as a constant.
  python::Expression expression(const python::Names& names,
                                const std::optional<std::string>& fallback = {}) const;
  std::string dump() const { return present() ? one_line(*json_) : ""; }

 private:
  const Json* json_;
  std::string file_;
  std::string key_;
};

}  // namespace tilewright
