#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/core/operation.hpp"
#include "runtime/store/store.hpp"
#include "tilewright/context.hpp"

namespace tilewright {

struct Arguments;

struct NamedStore {
  std::string origin;
  Store store;
};

/// The file that the caller names, if any, then the user's store, then the shipped results.
std::vector<NamedStore> load_stores(const std::string& named_file, const DeviceInfo& device);

struct Choice {
  Config config{};
  Match match = Match::fallback;
  bool stale = false;
  std::string origin{};
  std::optional<Entry> entry{};
  std::string passed_over{};  ///< Why no stored winner runs, though there is one.
};

/// The closest stored configuration that is valid for the problem, the device and the limit, or
/// else the default. A better kind of match wins, then a fresh entry over a stale one, then a
/// nearer problem, then an earlier store. A user's winner counts only for the kernel that owns it,
/// and at a size that it covers. `default_limit` stands in where the problem has none. If any
/// variants are named, it is one of theirs.
///
/// A resident problem with no entry of its own goes to NVIDIA's library, if that is a variant and
/// nothing was tuned on the device's architecture. Otherwise the variants' models may replace the
/// closest winner. They judge the views of `call`, or else dense matrices.
Choice look_up(const std::vector<NamedStore>& stores, const Operation& operation,
               const Problem& problem, const DeviceInfo& device, std::size_t default_limit,
               const std::vector<std::string>& variants = {}, const Arguments* call = nullptr);

/// Whether its configuration now gives other code or launches than it was timed with. Its variant
/// must be one of the operation's.
bool has_changed(const Entry& entry, const Operation& operation);
/// Whether it has changed, or was timed with another toolchain. Like `has_changed`, this may
/// compile its kernels.
bool is_stale(const Entry& entry, const Operation& operation, const DeviceInfo& device);

}  // namespace tilewright
