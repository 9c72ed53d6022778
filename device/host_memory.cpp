#include "device/host_memory.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <fstream>

#include "device/cuda_check.hpp"
#include "io/quantities.hpp"
#include "tilewright/error.hpp"

namespace tilewright {

Memory allocate_pageable(std::size_t bytes) {
  if (bytes == 0) return {};
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) {
    throw OutOfMemory(fmt::format("the host has no room for {}", format_bytes(bytes)));
  }
  madvise(pages, bytes, MADV_HUGEPAGE);
  return {static_cast<std::byte*>(pages), [bytes](std::byte* data) { munmap(data, bytes); }};
}

Memory allocate_pinned(std::size_t bytes) {
  if (bytes == 0) return {};
  Memory pages = allocate_pageable(bytes);
#pragma omp parallel for
  for (std::size_t offset = 0; offset < bytes; offset += 4 * kib) pages.get()[offset] = {};
  check(cudaHostRegister(pages.get(), bytes, cudaHostRegisterMapped | cudaHostRegisterPortable),
        fmt::format("pinning {} of host memory", format_bytes(bytes)));
  auto unpin = [unmap = pages.get_deleter()](std::byte* data) {
    cudaHostUnregister(data);
    unmap(data);
  };
  return {pages.release(), std::move(unpin)};
}

std::size_t available_host_bytes() {
  std::size_t available = std::stoull(system_fact("/proc/meminfo", "MemAvailable")) * kib;
  std::size_t container_limit = 0;  // The file holds "max" where there is none.
  if (std::ifstream("/sys/fs/cgroup/memory.max") >> container_limit) {
    // The container's count of all its memory would include cached files, which give way.
    std::string first_key;
    std::size_t anonymous = 0;
    std::ifstream("/sys/fs/cgroup/memory.stat") >> first_key >> anonymous;
    available = std::min(available, container_limit - std::min(container_limit, anonymous));
  }
  return available;
}

void require_host_room(double bytes) {
  const std::size_t available = available_host_bytes();
  if (bytes <= static_cast<double>(available)) return;
  throw OutOfMemory(fmt::format("{} is needed, and the host has {} left",
                                format_bytes(static_cast<std::size_t>(std::min(bytes, 0x1p63))),
                                format_bytes(available)));
}

std::string system_fact(const char* file, const std::string& name) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    const std::vector<std::string> fields = split(line, ':');
    if (fields.size() > 1 && fields[0] == name) return fields[1];
  }
  return "";
}

}  // namespace tilewright
