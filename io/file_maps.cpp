#include "io/file_maps.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <charconv>
#include <sstream>

#include "io/files.hpp"

namespace tilewright {

// pagemap has 64 bits for each page. One that was never touched is not present, and tells nothing.
bool is_private_page(const void* address) {
  constexpr std::uint64_t present = std::uint64_t{1} << 63;
  constexpr std::uint64_t of_a_file_or_shared = std::uint64_t{1} << 61;
  const Descriptor pagemap(open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC));
  const off_t page = reinterpret_cast<std::intptr_t>(address) / sysconf(_SC_PAGESIZE);
  std::uint64_t flags = 0;
  return pread(pagemap.get(), &flags, sizeof(flags), page * off_t{sizeof(flags)}) > 0 &&
         (flags & (present | of_a_file_or_shared)) == present;
}

// A line is "start-end permissions offset device inode path", and the lines are in address order.
std::optional<FileMap> file_map_at(const void* address, std::string_view maps) {
  const auto wanted = reinterpret_cast<std::uintptr_t>(address);
  std::istringstream lines{std::string(maps)};
  for (std::string line; std::getline(lines, line);) {
    std::uintptr_t start = 0;
    std::uintptr_t end = 0;
    const char* const last = line.data() + line.size();
    const char* const dash = std::from_chars(line.data(), last, start, 16).ptr;
    const char* const rest = std::from_chars(dash + 1, last, end, 16).ptr;
    if (wanted < start || end <= wanted) continue;

    std::istringstream fields(rest);
    std::string permissions;
    std::uintptr_t offset = 0;
    std::string device;
    std::string inode;
    std::string path;
    std::getline(fields >> permissions >> std::hex >> offset >> device >> inode >> std::ws, path);
    // A GPU's driver maps its device files, whose offsets mean nothing.
    if (inode == "0" || path.starts_with("/dev/nvidia")) break;
    return FileMap{.path = path,
                   .identity = device.append(" ").append(inode),
                   .is_shared = permissions.ends_with('s'),
                   .origin = static_cast<std::intptr_t>(start - offset)};
  }
  return std::nullopt;
}

}  // namespace tilewright
