// CUDA source that a user wrote, as opposed to the kernels that are built in.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "device/kernel_source.hpp"

namespace tilewright {

/// Throws InputError if the file is unreadable, over 4 MiB, or not text.
std::string read_user_source(const std::filesystem::path& path);

std::string_view without_byte_order_mark(std::string_view text);

/// Wraps `text` as the file `path`, which need not exist. The caller sets the kernel's `name`. The
/// text can include headers from that folder, from those that `options` name, and from the toolkit.
/// `macro_values` lists the values that its macros may take later, since one may name a header.
KernelSource user_source(std::string text, const std::filesystem::path& path,
                         std::vector<std::string> options = {},
                         std::vector<std::string> macro_values = {});

std::vector<std::filesystem::path> toolkit_include_path();

/// Whether this member of a user's `KernelSource::files` only makes up for NVRTC's lack of a
/// header.
bool is_stand_in(const std::string& name, const std::string& text);

}  // namespace tilewright
