#include <fmt/format.h>

#include "cli/file_flags.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

struct GemmFlags {
  FileFlags files;
  Text a;
  Text b;
  Text c;
  Text alpha;
  Text beta;
  Text math;
  GemmOptions options;
};

void multiply_files(GemmFlags& flags, Communicator& communicator) {
  if (!flags.c) throw InputError("gemm takes three files: A.npy B.npy C.npy");
  if (flags.alpha) flags.options.alpha = parse_real(*flags.alpha);
  if (flags.beta) flags.options.beta = parse_real(*flags.beta);
  if (flags.math && flags.math != "strict" && flags.math != "split")
    throw InputError(fmt::format("there is no --math '{}': use strict or split", *flags.math));
  if (flags.math == "split") flags.options.math = Math::split;
  FileJob job(flags.files.options(communicator), *flags.c);
  plan_gemm(job, *flags.a, *flags.b, flags.options);
  flags.files.finish(job);
}

}  // namespace

Command gemm_command() {
  const auto flags = std::make_shared<GemmFlags>();
  Command command = {
      "gemm",
      "Multiply .npy files of any size: C = alpha A B + beta C",
      {{"a", &flags->a, "A matrix or a vector of float16, float32 or float64"},
       {"b", &flags->b, "Another. The product has the wider of their types"},
       {"c", &flags->c, "Where the product goes"},
       {"--alpha", &flags->alpha, "Default: 1"},
       {"--beta", &flags->beta, "Default: 0. With any other, C is read first"},
       {"--math", &flags->math, "For float32: strict (the default), or split for tensor cores"},
       {"--transpose-a", &flags->options.transpose_a, "Multiply by the transpose of A's file"},
       {"--transpose-b", &flags->options.transpose_b, "Multiply by the transpose of B's file"}},
      {},
      [flags](Communicator& communicator) { multiply_files(*flags, communicator); }};
  flags->files.add_to(command);
  return command;
}

}  // namespace tilewright
