#include "kernels/solve/lu/host_room.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <memory>

#include "device/address_space.hpp"
#include "device/host_memory.hpp"
#include "io/quantities.hpp"

namespace tilewright::sparse {

constexpr std::size_t huge_page = 2 * mib;

void require_room(std::size_t bytes) {
  if (bytes >= huge_page) require_host_room(static_cast<double>(bytes));
}

void prefer_huge_pages(void* data, std::size_t bytes) {
  if (std::align(huge_page, huge_page, data, bytes) != nullptr)
    madvise(data, bytes / huge_page * huge_page, MADV_HUGEPAGE);
}

void refuse_for_memory(const char* task, const std::exception& cause) {
  const std::string details = dynamic_cast<const OutOfMemory*>(&cause) != nullptr
                                  ? fmt::format(": another {}", cause.what())
                                  : address_space_note();
  throw OutOfMemory(fmt::format("there is not enough host memory to {}{}", task, details));
}

}  // namespace tilewright::sparse
