#include "kernels/solve/lu/host_room.hpp"

#include <fmt/format.h>

#include "device/address_space.hpp"
#include "device/host_memory.hpp"
#include "io/quantities.hpp"

namespace tilewright::sparse {

constexpr std::size_t least_checked = 2 * mib;  // A check reads several files under /proc and /sys.

void require_room(std::size_t bytes) {
  if (bytes >= least_checked) require_host_room(static_cast<double>(bytes));
}

void refuse_for_memory(const char* task, const std::exception& cause) {
  const std::string details = dynamic_cast<const OutOfMemory*>(&cause) != nullptr
                                  ? fmt::format(": another {}", cause.what())
                                  : address_space_note();
  throw OutOfMemory(fmt::format("there is not enough host memory to {}{}", task, details));
}

}  // namespace tilewright::sparse
