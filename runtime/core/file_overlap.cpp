#include "runtime/core/file_overlap.hpp"

#include <fmt/format.h>

#include "io/file_maps.hpp"
#include "io/files.hpp"
#include "runtime/core/tensor_overlap.hpp"
#include "tilewright/error.hpp"

namespace tilewright {

void require_apart_in_files(std::span<const ArrayArgument> arrays) {
  std::string maps;
  for (const ArrayArgument& out : arrays) {
    if (!out.is_written() || elements(out) == 0 || is_private_page(out.data)) continue;
    if (maps.empty()) maps = read_file("/proc/self/maps");
    const std::optional<FileMap> written = file_map_at(out.data, maps);
    if (!written || !written->is_shared) continue;

    for (ArrayArgument other : arrays) {
      const std::optional<FileMap> twin = file_map_at(other.data, maps);
      if (!twin || twin->identity != written->identity || twin->origin == written->origin) continue;
      // Seen through the output's map, the same bytes of the file have comparable addresses.
      other.data = static_cast<std::byte*>(other.data) + (written->origin - twin->origin);
      if (out.is_tensor() ? tensors_overlap(out, other)
                          : overlap(as_stored(out), as_stored(other), out.type.bytes)) {
        throw InputError(fmt::format(
            "an output and another array both map {}, and overlap there: write to another file",
            written->path));
      }
    }
  }
}

}  // namespace tilewright
