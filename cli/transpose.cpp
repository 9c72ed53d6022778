#include "cli/file_flags.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

struct TransposeFlags {
  FileFlags files;
  Text input;
  Text output;
  Text axes;
  bool in_place = false;
};

void transpose_file(const TransposeFlags& flags, Communicator& communicator) {
  if (!flags.input || flags.output.has_value() == flags.in_place) {
    throw InputError("transpose takes IN.npy OUT.npy, or FILE.npy --in-place");
  }
  const std::vector<int> axes = flags.axes ? parse_axes(*flags.axes) : std::vector<int>();
  FileJob job(flags.files.options(communicator), flags.output.value_or(*flags.input));
  plan_transpose(job, *flags.input, flags.in_place, axes);
  flags.files.finish(job);
}

}  // namespace

Command transpose_command() {
  const auto flags = std::make_shared<TransposeFlags>();
  Command command = {"transpose",
                     "Transpose a .npy file of any size, or reorder its axes",
                     {{"in", &flags->input, "The array, of any fixed-size type"},
                      {"out", &flags->output, "Where its transpose goes"},
                      {"--axes", &flags->axes,
                       "The input's axis for each of the output's, as in NumPy: 2,0,1 or 0,-1,1. "
                       "Default: reversed"},
                      {"--in-place", &flags->in_place,
                       "Replace the input. It is written beside it and renamed, so this needs the "
                       "disk space of a second copy"}},
                     {},
                     [flags](Communicator& communicator) { transpose_file(*flags, communicator); }};
  flags->files.add_to(command);
  return command;
}

}  // namespace tilewright
