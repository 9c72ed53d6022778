// Finds a program's winner in the stores, for `best`, `profile` and `export`.
#pragma once

#include <memory>

#include "runtime/store/lookup.hpp"
#include "user/program/operation.hpp"

namespace tilewright {

struct ProgramWinner {
  std::shared_ptr<const UserProgram> program;  ///< With the parameters that it was tuned over.
  Entry entry;
  const NamedStore* store;
};

/// An entry records the flags that it was tuned with, so the user need not repeat them. A command
/// that builds and runs the program takes only `--kernel` from there: a store is data, and what it
/// holds must not be run.
enum class FromEntry { all_flags, only_kernel };

/// The fastest winner that was tuned for the sources as they are now. Without `asked`, it may be
/// any program's. Throws InputError if several were tuned in different ways and the flags do not
/// choose.
std::optional<ProgramWinner> find_winner(const std::vector<NamedStore>& stores,
                                         const std::optional<program::Spec>& asked,
                                         FromEntry taken);

inline bool is_program(const Entry& entry) { return !entry.kernels.empty() && entry.kernel; }

}  // namespace tilewright
