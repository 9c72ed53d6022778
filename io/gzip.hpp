#pragma once

#include <filesystem>
#include <string>

namespace tilewright {

/// A file's contents, unpacked if it is gzipped. Throws InputError, also past `most_bytes`.
std::string read_unpacked(const std::filesystem::path& path, std::size_t most_bytes);

}  // namespace tilewright
