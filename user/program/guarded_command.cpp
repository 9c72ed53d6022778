// A killed process can clean nothing up, so a guard process does it:
//
//   this process ── guard ── runner ── the command ── whatever that starts
//
// The guard has a process group of its own, where a signal to ours misses it. It waits for the end
// of a pipe that only this process holds open. It is a child subreaper, which means that orphans
// further down become its children, so it finds even those that have left the group.
#include "user/program/guarded_command.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <fstream>
#include <regex>
#include <sstream>

#include "io/files.hpp"
#include "io/quantities.hpp"
#include "tilewright/error.hpp"

namespace tilewright::program {
namespace {

namespace fs = std::filesystem;

constexpr int not_started = -2;

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_system_error("make a pipe");
    reader = Descriptor(ends[0]);
    writer = Descriptor(ends[1]);
  }

  Descriptor reader;
  Descriptor writer;
};

std::string read_to_end(const Descriptor& pipe) {
  std::string text;
  std::array<char, 4096> block{};
  for (ssize_t count = 0;
       (count = TEMP_FAILURE_RETRY(read(pipe.get(), block.data(), block.size()))) > 0;)
    text.append(block.data(), count);
  return text;
}

/// Kills the children of this process, and returns whether there were any.
bool kill_children() {
  bool found = false;
  std::error_code gone;
  for (const fs::directory_entry& process : fs::directory_iterator("/proc", gone)) {
    pid_t pid = 0;
    if (read_number(process.path().filename().native(), pid) != std::errc()) continue;
    // The line is "PID (NAME) STATE PARENT ...", and the name may hold anything.
    std::ostringstream line;
    line << std::ifstream(process.path() / "stat").rdbuf();
    std::istringstream fields(line.str().substr(line.str().rfind(')') + 1));
    char state = 0;
    pid_t parent = 0;
    if (fields >> state >> parent && parent == getpid() && kill(pid, SIGKILL) == 0) found = true;
  }
  return found;
}

/// Forks, and resets SIGCONT in the child. A worker's handler for it ends any process whose parent
/// is not the tuner, and so would end the child.
pid_t fork_without_handler() {
  sigset_t blocked;
  sigset_t before;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGCONT);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  const pid_t child = fork();
  if (child == 0) std::signal(SIGCONT, SIG_DFL);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return child;
}

[[noreturn]] void be_runner(const std::vector<std::string>& words, const CommandOptions& options,
                            const Descriptor& answer) noexcept {
  const rlimit no_core_files{};
  setrlimit(RLIMIT_CORE, &no_core_files);
  CommandResult result;
  try {
    result = run_command(words, options);
  } catch (const std::exception& error) {
    result = {.exit_status = not_started, .output = error.what()};
  }
  try {
    write_all(answer,
              fmt::format("{} {} {:d} {}", result.exit_status, result.signal, result.timed_out,
                          result.output),
              "a pipe");
  } catch (const std::exception&) {
    _exit(1);  // Nobody is listening any more.
  }
  _exit(0);
}

[[noreturn]] void be_guard(const Descriptor& lifeline, const fs::path& scratch) noexcept {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, SIG_IGN);
  const bool was_dismissed = !read_to_end(lifeline).empty();
  while (kill_children()) wait(nullptr);
  std::error_code ignored;
  if (!was_dismissed) fs::remove_all(scratch, ignored);
  _exit(0);
}

}  // namespace

// Neither child uses CUDA or OpenMP, which are what would not survive a fork.
CommandResult run_guarded(const std::vector<std::string>& words, const CommandOptions& options,
                          const fs::path& scratch) {
  Pipe lifeline;
  Pipe answer;
  const pid_t group = getpgrp();
  const pid_t guard = fork_without_handler();
  if (guard < 0) throw_system_error("start " + words.at(0));
  if (guard == 0) {
    lifeline.writer = Descriptor();
    answer.reader = Descriptor();
    setpgid(0, 0);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (fork() == 0) {
      setpgid(0, group);
      be_runner(words, options, answer.writer);
    }
    answer.writer = Descriptor();
    be_guard(lifeline.reader, scratch);
  }
  // The guard may have been stopped with our group just as it left, and must not stay so.
  setpgid(guard, guard);
  kill(guard, SIGCONT);
  answer.writer = Descriptor();
  std::istringstream text(read_to_end(answer.reader));
  write_all(lifeline.writer, "done", "a pipe");
  lifeline.writer = Descriptor();
  TEMP_FAILURE_RETRY(waitpid(guard, nullptr, 0));

  CommandResult result;
  if (!(text >> result.exit_status >> result.signal >> result.timed_out).ignore())
    return {.signal = SIGKILL};
  result.output = text.str().substr(std::min<std::size_t>(text.tellg(), text.str().size()));
  if (result.exit_status == not_started) throw Error(result.output);
  return result;
}

std::string telling_line(std::string_view output) {
  constexpr std::size_t most_letters = 400;
  static const std::regex is_error(
      R"((error|fatal)( #\S+)? *:|undefined reference|cannot find -l|Assertion|CMake Error)",
      std::regex::icase);
  std::string last;
  for (std::string line : split(output, '\n')) {
    line.resize(std::min(line.size(), most_letters));
    if (std::regex_search(line, is_error)) return line;
    const bool is_makes_own = line.find("***") != std::string::npos && line.starts_with("make");
    if (!line.empty() && (!is_makes_own || last.empty())) last = line;
  }
  return last;
}

}  // namespace tilewright::program
