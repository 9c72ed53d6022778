#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

namespace tilewright {

inline constexpr unsigned default_permissions = 0666;

/// Throws an Error that says "cannot `action`" and why, from `errno`.
[[noreturn]] void throw_system_error(std::string_view action);

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  int get() const { return fd_; }

 private:
  int fd_;
};

/// With its parents. An empty path is the current folder.
void create_folder(const std::filesystem::path& folder);

/// `path` is for the error's text.
void write_all(const Descriptor& file, std::string_view bytes, const std::filesystem::path& path);

/// Throws InputError if the file cannot be read.
std::string read_file(const std::filesystem::path& path);

/// Readers see the old contents or the new, whenever the writer dies. Creates missing folders.
void replace_file(const std::filesystem::path& path, std::string_view contents);

/// Adds a line with one write, so that the lines of several processes do not mix. If an earlier
/// writer died in mid-line, the new line still starts on a line of its own.
void append_line(const std::filesystem::path& path, std::string_view line);

/// Waits for an exclusive lock on a folder, which lasts as long as the descriptor.
Descriptor lock_folder(const std::filesystem::path& folder);

}  // namespace tilewright
