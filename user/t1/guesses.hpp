// Guesses the parts of a T1 file that a kernel's signature does not tell.
#pragma once

#include "io/json.hpp"
#include "user/t1/declarations.hpp"
#include "user/t1/signature.hpp"

namespace tilewright {

class Guesses {
 public:
  /// `tokens` are those of the file, `own_tokens` of them, and then those of its headers. They and
  /// the kernel must outlive this.
  Guesses(const KernelDeclaration& kernel, std::span<const SourceToken> tokens,
          std::size_t own_tokens);

  /// For a name that the source uses and does not define. Returns false if it cannot be a
  /// parameter.
  bool add_undefined(const std::string& name);

  /// The document, with `file` as its KernelFile.
  Json document(const std::string& file, const Signature& signature) const;

 private:
  bool has(const std::string& name) const;
  void add(const std::string& name, const std::string& values, const std::string& why);
  void add_template_parameters();
  void add_macros(std::size_t own_tokens);
  /// The axis whose threads a parameter of that name would count, or -1.
  int block_axis(const std::string& name) const;
  std::string block_values(int axis) const;
  Json symbols() const;

  const KernelDeclaration& kernel_;
  std::span<const SourceToken> tokens_;
  int axes_ = 1;
  std::string name_;  ///< With its template arguments.
  Json parameters_ = Json::array();
};

}  // namespace tilewright
