#include "user/program/tracer/log.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstring>

namespace tilewright::tracer {
namespace {

int log_file = -1;
int data_file = -1;

// A log with a gap would give too short a time, so the program must not go on.
[[noreturn]] void give_up(int error) {
  const std::string text = line("failure", "cannot write the trace:", std::strerror(error));
  std::fputs(text.c_str(), stderr);
  if (ftruncate(data_file, 0) == 0)  // That makes room on a full disk.
    TEMP_FAILURE_RETRY(write(log_file, text.data(), text.size()));
  _exit(1);
}

}  // namespace

bool open_log(const std::string& folder) {
  const long long now = std::chrono::steady_clock::now().time_since_epoch().count();
  std::array<char, 64> name{};
  std::snprintf(name.data(), name.size(), "/%020lld-%d", now, getpid());
  const int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
  data_file = open((folder + name.data() + ".data").c_str(), flags, 0600);
  log_file = open((folder + name.data() + ".log").c_str(), flags | O_APPEND, 0600);
  return data_file >= 0 && log_file >= 0;
}

void write_lines(std::string_view lines) {
  while (!lines.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(log_file, lines.data(), lines.size()));
    if (written < 0) give_up(errno);
    lines.remove_prefix(written);
  }
}

void write_data(const void* bytes, std::size_t count, std::uint64_t offset) {
  for (std::size_t done = 0; done < count;) {
    const ssize_t written =
        TEMP_FAILURE_RETRY(pwrite(data_file, static_cast<const char*>(bytes) + done, count - done,
                                  static_cast<off_t>(offset + done)));
    if (written < 0) give_up(errno);
    done += written;
  }
}

}  // namespace tilewright::tracer
