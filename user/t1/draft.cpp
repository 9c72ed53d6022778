#include "user/t1/draft.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "device/compiler.hpp"
#include "device/user_options.hpp"
#include "device/user_source.hpp"
#include "io/quantities.hpp"
#include "user/t1/guesses.hpp"
#include "user/t1/operation.hpp"
#include "user/t1/parameter_definitions.hpp"

namespace tilewright {
namespace {

namespace fs = std::filesystem;

constexpr int most_rounds = 4;  // One undefined name may hide others from the compiler.

KernelDeclaration choose(const std::vector<KernelDeclaration>& kernels, const fs::path& source,
                         const std::optional<std::string>& wanted) {
  if (kernels.empty()) throw InputError(source.string() + " defines no __global__ function");
  std::vector<std::string> names;
  std::vector<KernelDeclaration> matching;
  for (const KernelDeclaration& kernel : kernels) {
    if (kernel.name == wanted) return kernel;
    names.push_back(kernel.name);
    if (!wanted || kernel.name.ends_with("::" + *wanted)) matching.push_back(kernel);
  }
  if (matching.size() == 1) return matching[0];
  throw InputError(fmt::format("{} has {}: give --kernel one of {}", source.string(),
                               matching.empty() ? "no kernel " + wanted.value() : "several kernels",
                               fmt::join(names, ", ")));
}

/// Makes parameters of the names that the compiler calls undefined. Returns whether there were any.
bool learn_from(const CompileError& error, Guesses& guesses) {
  constexpr std::string_view start = "identifier \"";
  bool learnt = false;
  for (const std::string& line : split(error.log(), '\n')) {
    const std::size_t first = line.find(start);
    const std::size_t last = line.find("\" is undefined");
    if (first == std::string::npos || last == std::string::npos) continue;
    learnt =
        guesses.add_undefined(line.substr(first + start.size(), last - first - start.size())) ||
        learnt;
  }
  return learnt;
}

/// A template's signature is known without its body, which guessed values may well break.
KernelSource without_the_body(KernelSource source) {
  source.files.at(source.file) += "__global__ void tilewright_nothing() {}\n";
  source.name = "tilewright_nothing";
  source.macros["static_assert(...)"] = "";
  source.user.value().default_instance.reset();
  return source;
}

}  // namespace

Json draft_t1(const fs::path& source, const std::optional<std::string>& kernel_name,
              const std::string& nvcc_flags) {
  const std::string own_text = read_user_source(source);
  UserOptions options = sort_options({nvcc_flags});
  // As typed, a folder is relative to the current one. In a T1 file it would be to the source's.
  for (std::string& option : options.common) {
    if (option.starts_with("-I") && option.size() > 2)
      option = "-I" + fs::absolute(option.substr(2)).string();
  }
  const std::string text = whole_text(user_source(own_text, source, options.common));
  options.common.insert(options.common.end(), options.nvcc.begin(), options.nvcc.end());
  const std::vector<SourceToken> tokens = source_tokens(text);
  const KernelDeclaration kernel = choose(find_kernels(tokens), source, kernel_name);
  // A T1 file's paths start from its own folder, which is taken to be the current one.
  const std::string file =
      source.has_parent_path() ? fs::absolute(source).string() : source.string();
  const int capability = gpu_count() > 0 ? describe_device(0).capability : capability_without_a_gpu;

  Guesses guesses(kernel, tokens, source_tokens(without_byte_order_mark(own_text)).size());
  const auto document_for = [&](const Signature& signature) {
    Json document = guesses.document(file, signature);
    if (!options.common.empty())
      document["KernelSpecification"]["CompilerOptions"] = options.common;
    return document;
  };
  for (int round = 1;; ++round) {
    const UserKernel draft(T1File(document_for({}), source.filename()));
    const KernelSource usual =
        draft.kernel_file().source(default_config(draft, draft.problem(), {}));
    try {
      return document_for(read_signature(compile(usual, capability).probe));
    } catch (const CompileError& error) {
      if (round < most_rounds && learn_from(error, guesses)) continue;
      try {
        Json document =
            document_for(read_signature(compile(without_the_body(usual), capability).probe));
        document["ConfigurationSpace"]["_guess"] =
            fmt::format("Put other values first, because {}", error.what());
        return document;
      } catch (const CompileError&) {
        throw InputError(error.what());
      }
    }
  }
}

}  // namespace tilewright
