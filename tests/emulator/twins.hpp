#pragma once

#include <filesystem>

#include "device/kernel_source.hpp"
#include "io/files.hpp"

namespace tilewright::test {

/// The emulator has a twin of each file that is written in PTX.
inline KernelSource with_twins(KernelSource source) {
  for (auto& [name, text] : source.files) {
    const std::filesystem::path twin =
        TILEWRIGHT_SOURCE_DIR "/tests/emulator/twins" / std::filesystem::path(name).filename();
    if (std::filesystem::exists(twin)) text = read_file(twin);
  }
  return source;
}

}  // namespace tilewright::test
