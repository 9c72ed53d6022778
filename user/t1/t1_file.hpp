// A tuning problem in the T1 format. Every fault is an InputError that names the file and the key.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tuner/search/search.hpp"
#include "user/t1/field.hpp"

namespace tilewright {

/// What can be known of a problem without its kernel's source.
class T1File {
 public:
  explicit T1File(const std::filesystem::path& path);
  /// Relative paths in it start from the folder of `path`.
  T1File(Json document, std::filesystem::path path);

  /// Whether a command-line argument names a T1 file.
  static bool is_named_by(const std::string& argument);

  const std::filesystem::path& path() const { return path_; }
  Field root() const { return {&document_, path_}; }
  Field kernel() const { return root()["KernelSpecification"]; }
  std::filesystem::path resolve(const std::string& relative) const;

  std::string kernel_name() const { return kernel()["KernelName"].text(); }
  bool is_cuda() const;
  /// The same problem, with its `ReferenceKernel` in place of the kernel, if it has one.
  std::optional<T1File> for_reference_kernel() const;
  /// Whether no output is to be compared.
  bool is_unchecked() const;
  void set_unchecked();
  /// Empty if it has none.
  Shape problem_size() const;

  /// The default value of each parameter comes first.
  std::vector<Parameter> parameters(const Shape& size) const;
  /// The parameters as variables and as lists, and `ProblemSize`.
  python::Names names(const Shape& size) const;
  Space space(const Shape& size) const;

  /// Returns `given` with the file's budget, unless it has a budget or is exhaustive. A budget that
  /// is a fraction refers to `space_size`.
  SearchOptions with_its_budget(SearchOptions given, double space_size) const;

 private:
  Json document_;
  std::filesystem::path path_;
};

}  // namespace tilewright
