// The parts of the exported header that are particular to a user's own kernel.
#pragma once

#include <string>
#include <vector>

#include "runtime/store/store.hpp"

namespace tilewright {

/// Replaces each character that an identifier cannot contain with an underscore.
std::string identifier_for(std::string text);

/// What `find` calls the entry's kernel: its name, with its template arguments and then its file
/// where that is needed to tell it from the others. Throws InputError if even that does not.
std::string distinct_name(const Entry& entry, const std::vector<const Entry*>& all);

/// The body of a C++ function that returns the winner's launch geometry at `shape`, or all zeros
/// where the winner is not known to be right.
std::string winners_launch(const Entry& entry);
/// The same for the kernel's default configuration. Empty if it has no formula.
std::string defaults_launch(const Entry& entry);

/// The sides of the entry's thread block cluster, as C++. Empty if its launch names none.
std::string cluster_of(const Entry& entry);

/// Defines the macros that the winner was compiled with. `scope` is a namespace unique to the
/// entry.
std::string definitions_of(const Entry& entry, const std::string& scope);

}  // namespace tilewright
