// `tune --compile-only`: builds each configuration and runs none, so it needs no GPU.
#pragma once

#include "cli/sweep.hpp"

namespace tilewright {

struct CompileFlags {
  bool compile_only = false;
  Text architecture;

  void add_to(Command& command);
};

/// It fills the caches, and leaves the journal and `best.json` alone. Throws if no configuration of
/// some problem compiles.
void compile_only(const std::vector<SweepFlags>& entries, const CompileFlags& flags,
                  const CommonFlags& common, std::optional<int> compilers);

}  // namespace tilewright
