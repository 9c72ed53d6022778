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

  /// The channel to the parent, in a program that ChildProcess started.
  static Channel to_parent();

  /// Does nothing if the other side has gone, which the next `receive` shows.
  void send(std::string_view line);

  /// Returns whether a line or the end of the stream arrived in time.
  bool wait(double seconds);

  /// Returns nothing once the other side has closed the channel.
  std::optional<std::string> receive();

  /// Waits until one of the channels has something to receive, or the time is up.
  static void wait_for_any(const std::vector<const Channel*>& channels, double seconds);

 private:
  Descriptor socket_;
  std::string pending_;
};

/// A program started with `exec`, because neither CUDA nor OpenMP survives a bare `fork`. What it
/// prints goes to standard error. It leads a process group, so that whatever it starts in turn is
/// stopped and killed with it.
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
    bool from_outside = false;  ///< Killed by a user or the system, and not by a fault.
  };

  /// Kills it if it still runs.
  Ending end();
  /// A paused process uses no CPU time until it is resumed.
  void pause() const;
  void resume() const;

 private:
  Channel channel_;
  pid_t pid_ = -1;
};

/// For a program that ChildProcess started: it and its process group end when its parent does.
void end_with_parent();

}  // namespace tilewright
