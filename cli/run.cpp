#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/file_flags.hpp"
#include "cli/jobs/kernel_files.hpp"

namespace tilewright {
namespace {

constexpr std::size_t most_numbers_shown = 16;

struct RunFlags {
  FileFlags files;
  Text t1_file;
  std::vector<std::string> arguments;
  Text shape;
};

void run_kernel(const RunFlags& flags, Communicator& communicator) {
  if (!flags.t1_file)
    throw InputError("run takes a T1 file: KERNEL.json --arg in=IN.npy --arg out=OUT.npy");
  FileJob job(flags.files.options(communicator));
  const KernelRequest request = {*flags.t1_file, flags.arguments,
                                 flags.shape ? parse_shape(*flags.shape) : Shape()};
  const KernelWork& work = plan_kernel(job, request);
  if (!flags.files.dry_run && !job.device().is_gpu()) {
    throw InputError(
        fmt::format("{} is CUDA code, so it needs an NVIDIA GPU: without one, use --dry-run",
                    work.kernel().name()));
  }
  flags.files.finish(job, [&](std::vector<Row>& rows, Json& json) {
    const Shape& size = work.kernel().problem().shape;
    rows.insert(rows.begin() + 1, {"problem size", format_shape(size)});
    json["shape"] = size;
    for (const auto& [name, numbers] : work.reductions()) {
      std::vector<std::string> shown;
      for (const KernelWork::Number& number : numbers) {
        const auto add = [&, &own = json["reduced"][name]](auto value) {
          own.push_back(value);
          if (shown.size() < most_numbers_shown) shown.push_back(fmt::format("{}", value));
        };
        std::visit(add, number);
      }
      rows.push_back({name, fmt::format("{}{}", fmt::join(shown, " "),
                                        shown.size() < numbers.size() ? " ..." : "")});
    }
  });
}

}  // namespace

Command run_kernel_command() {
  const auto flags = std::make_shared<RunFlags>();
  Command command = {
      "run",
      "Stream your own kernel over .npy files of any size",
      {{"kernel", &flags->t1_file, "A T1 file with a SplitGrid"},
       {"--arg", &flags->arguments, "NAME=FILE.npy for an array, or NAME=NUMBER for a scalar"},
       {"--shape", &flags->shape, "The ProblemSize. Default: what the inputs' shapes give"}},
      {},
      [flags](Communicator& communicator) { run_kernel(*flags, communicator); }};
  flags->files.add_to(command);
  return command;
}

}  // namespace tilewright
