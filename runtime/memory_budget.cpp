#include "runtime/memory_budget.hpp"

#include <algorithm>

#include "io/quantities.hpp"

namespace tilewright::detail {

// Without a user's limit, slots stay allocated between calls only up to this size and this fraction
// of the default limit. A call that fills larger ones spends so long on PCIe that allocating them
// again adds little.
constexpr std::size_t most_kept_bytes = 256 * mib;
constexpr std::size_t kept_parts_of_limit = 16;

std::size_t MemoryBudget::default_limit() const {
  return std::max<std::size_t>(1, default_memory_limit(device_.free_bytes()));
}

void MemoryBudget::decide_on_slots(PreparedCall& prepared, std::size_t limit) const {
  if (users_limit_) return;
  if (prepared.working_bytes() > limit / kept_parts_of_limit) prepared.tight_limit = limit;
  prepared.keeps_slots = !prepared.tight_limit && prepared.working_bytes() <= most_kept_bytes;
}

bool MemoryBudget::still_suits(const PreparedCall& prepared) const {
  if (!prepared.tight_limit) return true;
  const std::size_t limit = default_limit();
  return prepared.working_bytes() <= limit && limit / 5 * 4 <= *prepared.tight_limit;
}

}  // namespace tilewright::detail
