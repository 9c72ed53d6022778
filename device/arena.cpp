#include "device/arena.hpp"

#include <fmt/format.h>

#include "tilewright/error.hpp"

namespace tilewright {

std::byte* Arena::allocate(std::size_t bytes) {
  if (bytes > limit_ - used_) {
    throw OutOfMemory(fmt::format("{} bytes beside the {} in use would pass the memory limit of {}",
                                  bytes, used_, limit_));
  }
  std::byte* block = blocks_.emplace_back(device_.allocate(bytes, Place::device)).get();
  used_ += bytes;
  return block;
}

}  // namespace tilewright
