// A tuning problem in the T1 format. Every fault is an InputError that names the file and the key.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tuner/json.hpp"
#include "tuner/python/expression.hpp"
#include "tuner/search/search.hpp"

namespace tilewright {

/// A value in the file, which must outlive it, and where that is. A null counts as missing.
class Field {
 public:
  Field(const Json* json, std::string file, std::string key = "")
      : json_(json), file_(std::move(file)), key_(std::move(key)) {}

  bool present() const { return json_ != nullptr && !json_->is_null(); }
  std::string where() const { return key_.empty() ? file_ : file_ + ": " + key_; }
  [[noreturn]] void refuse(std::string_view fault) const;

  Field operator[](const std::string& key) const;
  /// Of an array. Anything else stands for itself alone, and a missing value for nothing.
  std::vector<Field> items() const;

  /// Without a fallback, the value must be present.
  std::string text(const std::optional<std::string>& fallback = {}) const;
  double number(std::optional<double> fallback = {}) const;
  /// A text holds one, and any other value is one.
  python::Expression expression(const python::Names& names,
                                const std::optional<std::string>& fallback = {}) const;
  std::string dump() const { return present() ? one_line(*json_) : ""; }

 private:
  const Json* json_;
  std::string file_;
  std::string key_;
};

/// What can be known of a problem without its kernel's source.
class T1File {
 public:
  explicit T1File(const std::filesystem::path& path);
  /// Relative paths in it start from the folder of `path`.
  T1File(Json document, std::filesystem::path path);

  /// Whether a command's argument is meant as one.
  static bool is_named_by(const std::string& argument);

  Field root() const { return {&document_, path_}; }
  Field kernel() const { return root()["KernelSpecification"]; }
  std::filesystem::path resolve(const std::string& relative) const;

  std::string kernel_name() const { return kernel()["KernelName"].text(); }
  /// Empty if it has none.
  Shape problem_size() const;

  /// Each with its default first.
  std::vector<Parameter> parameters(const Shape& size) const;
  /// The parameters as variables and as lists, and `ProblemSize`.
  python::Names names(const Shape& size) const;
  Space space(const Shape& size) const;

  /// With the file's budget, unless `given` has one or is exhaustive. A share is of `space_size`.
  SearchOptions with_its_budget(SearchOptions given, double space_size) const;

 private:
  Json document_;
  std::filesystem::path path_;
};

}  // namespace tilewright
