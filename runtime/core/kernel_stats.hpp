#pragma once

#include <cstdint>
#include <string>

namespace tilewright {

/// What one kernel did in one run of a user's program.
struct KernelStats {
  std::string name{};  ///< With its template arguments.
  std::int64_t launches = 0;
  double time_ms = 0;             ///< Of all its launches together.
  int registers = 0;              ///< Per thread.
  std::int64_t shared_bytes = 0;  ///< Static and dynamic, per block: the most of any launch.
  bool in_objective = true;       ///< Whether its time counts.
};

}  // namespace tilewright
