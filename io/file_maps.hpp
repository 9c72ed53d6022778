// Which files lie behind this process's addresses, as Linux lists them in /proc/self.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tilewright {

struct FileMap {
  std::string path;
  std::string identity;      ///< The file's device and inode, which all its names share.
  bool is_shared = false;    ///< Whether a write reaches the file.
  std::intptr_t origin = 0;  ///< The address at which the file's first byte would lie.
};

/// Whether the page at this address is known to be no file's. It takes a few microseconds, where
/// listing the maps of a large process takes a millisecond.
bool is_private_page(const void* address);

/// The map that holds the address, if that is a file's. `maps` is the text of /proc/self/maps.
std::optional<FileMap> file_map_at(const void* address, std::string_view maps);

}  // namespace tilewright
