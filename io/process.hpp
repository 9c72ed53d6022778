#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/files.hpp"

namespace tilewright {

/// Lines of text, both ways, over a socket.
class Channel {
 public:
  explicit Channel(Descriptor socket = Descriptor()) : socket_(std::move(socket)) {}

  /// In a program that ChildProcess started, the way back to the parent.
  static Channel to_parent();

  /// Does nothing if the other side has gone, which the next `receive` shows.
  void send(std::string_view line);

  /// Whether a line, or the end, arrived in time.
  bool wait(double seconds);

  /// Nothing once the other side has gone.
  std::optional<std::string> receive();

 private:
  Descriptor socket_;
  std::string pending_;
};

/// A program started with `exec`, because neither CUDA nor OpenMP survives a bare `fork`. What it
/// prints goes to standard error.
class ChildProcess {
 public:
  explicit ChildProcess(const std::vector<std::string>& command);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  /// Closes the channel and waits, so that a profiler in the child can write its results.
  ~ChildProcess();

  Channel& channel() { return channel_; }

  struct Ending {
    std::string how;
    bool from_outside = false;  ///< By a signal that a user or the system sends, and no fault.
  };

  /// Kills it if it still runs.
  Ending end();

 private:
  Channel channel_;
  pid_t pid_ = -1;
};

}  // namespace tilewright
