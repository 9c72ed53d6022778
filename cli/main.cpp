#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <cstdio>

#include "cli/command.hpp"
#include "cli/join.hpp"
#include "device/address_space.hpp"
#include "device/host_threads.hpp"
#include "io/files.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

constexpr int failed = 1;
constexpr int bad_input = 2;

void add_option(CLI::App& app, const Option& option) {
  if (bool* const* flag = std::get_if<bool*>(&option.target)) {
    app.add_flag(option.name, **flag, option.help);
  } else if (Text* const* text = std::get_if<Text*>(&option.target)) {
    app.add_option_function<std::string>(
        option.name, [text = *text](const std::string& value) { *text = value; }, option.help);
  } else {
    app.add_option(option.name, *std::get<std::vector<std::string>*>(option.target), option.help)
        ->allow_extra_args(!option.name.starts_with('-'));
  }
}

/// Gives the words after `--` to the command's `--args`, if it has that option. CLI11 would take
/// them for positional arguments. Returns how many words are left to parse.
int take_program_arguments(const Command& command, int argc, char** argv) {
  const auto option = std::ranges::find(command.options, "--args", &Option::name);
  char** const dashes = std::find(argv, argv + argc, std::string_view("--"));
  if (argc < 2 || command.name != argv[1] || option == command.options.end() ||
      dashes == argv + argc)
    return argc;
  std::get<std::vector<std::string>*>(option->target)->assign(dashes + 1, argv + argc);
  return static_cast<int>(dashes - argv);
}

void run(int argc, char** argv, ProgramCommunicator& communicator) {
  CLI::App app("Finds the fastest correct way to run a GPU kernel, and writes it to JSON.",
               communicator.program());
  app.set_version_flag("--version", TILEWRIGHT_VERSION);
  app.require_subcommand(0, 1);
  for (const Command& command :
       {tune_command(), best_command(), export_command(), report_command(), compare_command(),
        profile_command(), run_kernel_command(), transpose_command(), gemm_command(), map_command(),
        solve_command(), devices_command(), list_command(), init_command()}) {
    CLI::App* parser = app.add_subcommand(command.name, command.summary);
    for (const Option& option : command.options) add_option(*parser, option);
    argc = take_program_arguments(command, argc, argv);
    parser->callback([command, &communicator] {
      if (command.run_together) return command.run_together(communicator);
      if (communicator.rank() == 0) command.run();
    });
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help_or_version) {
    if (communicator.rank() == 0) app.exit(help_or_version);
    return;
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{}: see --help", error.what()));
  }
  if (app.get_subcommands().empty())
    throw InputError("no command was given: try `tune`, or see --help");
  if (std::fflush(stdout) != 0) throw_system_error("write to standard output");
}

int report(ProgramCommunicator& communicator, const std::exception& error, int status) {
  std::string line = error.what();  // It may quote what the user typed.
  std::ranges::replace_if(
      line, [](unsigned char letter) { return letter < ' '; }, ' ');
  return communicator.finish(status, line);
}

}  // namespace
}  // namespace tilewright

int main(int argc, char** argv) {
  std::signal(SIGXFSZ, SIG_IGN);  // So that a file over `ulimit -f` is an error with a cause.
  const tilewright::OpenMpScope threads;
  auto communicator = std::make_unique<tilewright::ProgramCommunicator>();
  try {
    communicator = tilewright::join_ranks();
    tilewright::run(argc, argv, *communicator);
    communicator->gather("end");
    return communicator->finish(0, "");
  } catch (const tilewright::InputError& error) {
    return tilewright::report(*communicator, error, tilewright::bad_input);
  } catch (const std::bad_alloc&) {
    const tilewright::OutOfMemory error("the host has no memory left" +
                                        tilewright::address_space_note());
    return tilewright::report(*communicator, error, tilewright::failed);
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::resource_unavailable_try_again)
      return tilewright::report(*communicator, error, tilewright::failed);
    return tilewright::report(*communicator, tilewright::no_more_threads(error),
                              tilewright::failed);
  } catch (const std::exception& error) {
    return tilewright::report(*communicator, error, tilewright::failed);
  }
}
