// The process that `tune` starts.
#include "tuner/worker.hpp"

#include "cli/flags.hpp"
#include "kernels/operations.hpp"

namespace tilewright {
namespace {

struct WorkerFlags {
  FunctionFlags function;
  Text capability;
};

void serve(const WorkerFlags& flags) {
  Operations all = operations();
  const std::unique_ptr<MatrixOperation> own =
      flags.function.load(static_cast<int>(parse_integer(flags.capability.value_or("0"))));
  if (own) all.insert(all.begin(), own.get());
  serve_requests(all);
}

}  // namespace

Command worker_command() {
  const auto flags = std::make_shared<WorkerFlags>();
  Command command = {
      "worker", "", {{"--capability", &flags->capability, ""}}, [flags] { serve(*flags); }};
  flags->function.add_to(command);
  return command;
}

}  // namespace tilewright
