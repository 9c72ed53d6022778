#include "io/process.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstring>

namespace tilewright {

constexpr int parent_socket = 3;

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
  const auto milliseconds = static_cast<int>(std::min<double>(seconds * 1e3, INT_MAX));
  return !pending_.empty() || TEMP_FAILURE_RETRY(poll(&watched, 1, milliseconds)) != 0;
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

  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, theirs.get(), parent_socket);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  const int error = posix_spawn(&pid_, arguments[0], &actions, nullptr, arguments.data(), environ);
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
  kill(pid_, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(pid_, &status, 0));
  pid_ = -1;
  if (!WIFSIGNALED(status)) return {fmt::format("exited with status {}", WEXITSTATUS(status))};
  const int signal = WTERMSIG(status);
  return {fmt::format("was ended by a signal ({})", strsignal(signal)),
          signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP};
}

}  // namespace tilewright
