#pragma once

#include <functional>
#include <string>

#include "runtime/store/lookup.hpp"
#include "user/program/spec.hpp"

namespace tilewright {

using Staleness = std::function<bool(const Entry&, const StoredDevice&)>;

/// A C++17 header that needs only the standard library, and looks entries up as the library does.
/// Takes one store per device, and from each the winners for one objective. Throws InputError if
/// two kernels cannot be told apart by name.
std::string to_header(const std::vector<Store>& stores, const Staleness& is_stale = {},
                      Objective objective = Objective::time);

/// RFC 4180, with a row for each entry.
std::string to_csv(const Store& store);

struct Patch {
  std::string text;
  std::vector<std::filesystem::path> sources;
  std::string note{};  ///< What the user should know before applying it.
};

/// A unified diff that applies a program's winner. Without `asked`, the results must hold only one.
Patch to_patch(const NamedStore& results, const std::optional<program::Spec>& asked);

}  // namespace tilewright
