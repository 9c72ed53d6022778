#include "io/process.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cmath>
#include <csignal>
#include <cstring>

#include "io/c_strings.hpp"

namespace tilewright {

namespace {

constexpr int parent_socket = 3;

int poll_timeout(double seconds) {
  return static_cast<int>(std::clamp<double>(std::ceil(seconds * 1e3), 0, INT_MAX));
}

}  // namespace

Channel Channel::to_parent() { return Channel(Descriptor(parent_socket)); }

void Channel::send(std::string_view line) {
  const std::string whole = std::string(line) + '\n';
  for (std::string_view rest = whole; !rest.empty();) {
    const ssize_t sent =
        TEMP_FAILURE_RETRY(::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL));
    if (sent < 0) return;
    rest.remove_prefix(sent);
  }
}

bool Channel::wait(double seconds) {
  pollfd watched = {.fd = socket_.get(), .events = POLLIN, .revents = 0};
  return !pending_.empty() || TEMP_FAILURE_RETRY(poll(&watched, 1, poll_timeout(seconds))) != 0;
}

void Channel::wait_for_any(const std::vector<const Channel*>& channels, double seconds) {
  std::vector<pollfd> watched;
  for (const Channel* const channel : channels) {
    if (!channel->pending_.empty()) return;
    watched.push_back({.fd = channel->socket_.get(), .events = POLLIN, .revents = 0});
  }
  TEMP_FAILURE_RETRY(poll(watched.data(), watched.size(), poll_timeout(seconds)));
}

std::optional<std::string> Channel::receive() {
  std::array<char, 4096> block{};
  std::size_t end = 0;
  while ((end = pending_.find('\n')) == std::string::npos) {
    const ssize_t count = TEMP_FAILURE_RETRY(recv(socket_.get(), block.data(), block.size(), 0));
    if (count <= 0) return std::nullopt;
    pending_.append(block.data(), count);
  }
  std::string line = pending_.substr(0, end);
  pending_.erase(0, end + 1);
  return line;
}

ChildProcess::ChildProcess(const std::vector<std::string>& command) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw_system_error("connect to a worker process");
  }
  channel_ = Channel(Descriptor(ends[0]));
  const Descriptor theirs(ends[1]);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, theirs.get(), parent_socket);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
  const int error = posix_spawn(&pid_, command.at(0).c_str(), &actions, &attributes,
                                c_strings(command).data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    errno = error;
    throw_system_error("start " + command[0]);
  }
}

ChildProcess::~ChildProcess() {
  channel_ = Channel();
  if (pid_ >= 0) TEMP_FAILURE_RETRY(waitpid(pid_, nullptr, 0));
}

ChildProcess::Ending ChildProcess::end() {
  if (pid_ < 0) return {"has ended"};
  int status = 0;
  kill(-pid_, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(pid_, &status, 0));
  pid_ = -1;
  if (!WIFSIGNALED(status)) return {fmt::format("exited with status {}", WEXITSTATUS(status))};
  const int signal = WTERMSIG(status);
  return {fmt::format("was ended by a signal ({})", strsignal(signal)),
          signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP};
}

void ChildProcess::pause() const { kill(-pid_, SIGSTOP); }

void ChildProcess::resume() const { kill(-pid_, SIGCONT); }

// SIGKILL as the parent-death signal would spare the rest of the group, and a paused process runs
// no handler. SIGCONT does both: it wakes the process, whose handler then finds it has a new
// parent.
void end_with_parent() {
  static const pid_t parent = getppid();
  struct sigaction action = {};
  action.sa_flags = SA_RESTART;
  action.sa_handler = [](int) {
    if (getppid() != parent) kill(getpgrp() == getpid() ? 0 : getpid(), SIGKILL);
  };
  sigaction(SIGCONT, &action, nullptr);
  prctl(PR_SET_PDEATHSIG, SIGCONT);
}

}  // namespace tilewright
