// What a user's source declares, as far as that can be read without compiling it.
#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "device/source_tokens.hpp"

namespace tilewright {

/// A parameter of a function or of a template.
struct Declared {
  std::string name{};               ///< Empty if it has none.
  std::vector<std::string> type{};  ///< The tokens before the name.
  std::string default_value{};
};

struct KernelDeclaration {
  std::string name{};  ///< With its namespaces.
  std::vector<Declared> template_parameters{};
  std::vector<Declared> parameters{};
  std::set<std::string> words{};  ///< Those in its body, and members such as "blockIdx.y".
};

/// The `__global__` functions that are defined there.
std::vector<KernelDeclaration> find_kernels(std::span<const SourceToken> tokens);

/// The names of every template's own parameters.
std::set<std::string> template_parameter_names(std::span<const SourceToken> tokens);

}  // namespace tilewright
