#include "io/command.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <string_view>

#include "io/c_strings.hpp"
#include "io/files.hpp"
#include "io/stopwatch.hpp"

namespace tilewright {
namespace {

std::vector<std::string> environment_with(const std::map<std::string, std::string>& added) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!added.contains(std::string(*entry, std::strcspn(*entry, "="))))
      entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : added) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

pid_t spawn(std::vector<std::string> words, const CommandOptions& options,
            const Descriptor& output) {
  const std::vector<std::string> environment = environment_with(options.environment);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.get(), STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  // A child that held a worker's socket open would hide the worker's death from the tuner.
  std::error_code no_proc;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", no_proc)) {
    const int fd = std::stoi(entry.path().filename());
    if (fd > STDERR_FILENO) posix_spawn_file_actions_addclose(&actions, fd);
  }
  if (!options.folder.empty()) {
#if __GLIBC_PREREQ(2, 29)
    posix_spawn_file_actions_addchdir_np(&actions, options.folder.c_str());
#else  // conda-forge builds against glibc 2.28.
    words.insert(words.begin(), {"env", "-C", options.folder.string(), "--"});
#endif
  }

  // Blocked and ignored signals are inherited, and a program expects neither.
  sigset_t signals;
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  for (const int signal : {SIGPIPE, SIGINT, SIGTERM, SIGXFSZ}) sigaddset(&signals, signal);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  pid_t pid = -1;
  const int error = posix_spawnp(&pid, words.at(0).c_str(), &actions, &attributes,
                                 c_strings(words).data(), c_strings(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    errno = error;
    throw_system_error("start " + words[0] +
                       (options.folder.empty() ? "" : " in " + options.folder.string()));
  }
  return pid;
}

/// Leaves the child unreaped, so that its PID cannot go to another process before `kill`.
bool has_ended(pid_t pid) {
  siginfo_t info{};
  return waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

/// Reads once from the pipe, which it closes at its end. Returns whether there was anything.
bool read_some(Descriptor& pipe, int wait_ms, std::size_t limit, std::string& output) {
  pollfd watched = {.fd = pipe.get(), .events = POLLIN, .revents = 0};
  if (poll(&watched, 1, wait_ms) <= 0) return false;
  std::array<char, 1 << 16> block{};
  const ssize_t count = TEMP_FAILURE_RETRY(read(pipe.get(), block.data(), block.size()));
  if (count <= 0) {
    pipe = Descriptor();
    return false;
  }
  output.append(block.data(), std::min<std::size_t>(count, limit - output.size()));
  return true;
}

}  // namespace

std::string CommandResult::ending() const {
  if (timed_out) return "timed out";
  if (signal != 0) return fmt::format("was ended by a signal ({})", strsignal(signal));
  return fmt::format("exited with status {}", exit_status);
}

CommandResult run_command(const std::vector<std::string>& words, const CommandOptions& options) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_system_error("make a pipe");
  Descriptor pipe(ends[0]);
  const pid_t pid = spawn(words, options, Descriptor(ends[1]));

  // The end of the output is not the end of the command: its children may keep the pipe open.
  CommandResult result;
  const Stopwatch clock;
  while (!has_ended(pid) && !result.timed_out) {
    read_some(pipe, pipe.get() < 0 ? 1 : 20, options.max_output_bytes, result.output);
    result.timed_out = clock.seconds() > options.timeout_seconds && !has_ended(pid);
  }
  if (result.timed_out) kill(pid, SIGKILL);
  while (result.output.size() < options.max_output_bytes &&
         read_some(pipe, 0, options.max_output_bytes, result.output)) {
  }

  int status = 0;
  if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0) throw_system_error("wait for " + words[0]);
  if (WIFSIGNALED(status)) result.signal = WTERMSIG(status);
  if (WIFEXITED(status)) result.exit_status = WEXITSTATUS(status);
  return result;
}

}  // namespace tilewright
