// tilewright-worker: the process in which `tilewright tune` and `tilewright::tune` compile and run
// kernels. Its arguments name the operation, and its requests come over a socket from its parent.
#include <algorithm>
#include <cstdio>

#include "cli/problem_flags.hpp"
#include "device/host_threads.hpp"
#include "kernels/operations.hpp"
#include "tilewright/error.hpp"
#include "tuner/worker/serve.hpp"
#include "user/program/operation.hpp"
#include "user/t1/operation.hpp"

namespace tilewright {
namespace {

/// The tuner writes each word as `--name=value`, `--switch` or the operation, so this needs no
/// CLI11, which a project that builds only the library may not have.
void read_word(const std::string& word, const std::vector<Option>& options) {
  const bool named = word.starts_with("--");
  const std::string name = named ? word.substr(0, word.find('=')) : "op";
  const std::string value = named ? word.substr(std::min(name.size() + 1, word.size())) : word;
  const auto option = std::ranges::find(options, name, &Option::name);
  if (option == options.end())
    throw InputError("the worker takes no " + name + ": it is for `tilewright tune` to start");
  if (bool* const* flag = std::get_if<bool*>(&option->target)) {
    **flag = true;
  } else if (Text* const* text = std::get_if<Text*>(&option->target)) {
    **text = value;
  } else {
    std::get<std::vector<std::string>*>(option->target)->push_back(value);
  }
}

void serve(const std::vector<std::string>& words) {
  if (std::ranges::count(words, "--program") > 0) {
    const UserProgram program(program::Spec::from_words(words));
    return serve_requests({&program});
  }
  ProblemFlags problem;
  Text capability;
  Text kernel_spec;  // The T1 document that `tilewright::tune` has made.
  Command command;
  command.add({{"--capability", &capability, ""},
               {"--kernel-spec", &kernel_spec, ""},
               problem.unchecked_option()});
  problem.add_to(command);
  for (const std::string& word : words) read_word(word, command.options);

  if (kernel_spec) {
    const UserKernel kernel{T1File(*kernel_spec)};
    return serve_requests({&kernel});
  }
  const DeviceInfo device = {.capability =
                                 static_cast<int>(parse_integer(capability.value_or("0")))};
  serve_requests(problem.op ? Operations{&problem.operation(device)} : operations());
}

}  // namespace
}  // namespace tilewright

int main(int argc, char** argv) try {
  const tilewright::OpenMpScope threads;
  tilewright::serve({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::fprintf(stderr, "tilewright: %s\n", error.what());
  return dynamic_cast<const tilewright::InputError*>(&error) != nullptr ? 2 : 1;
}
