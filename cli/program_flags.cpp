#include "cli/program_flags.hpp"

#include <fmt/format.h>

#include "tilewright/error.hpp"
#include "user/program/sources.hpp"

namespace tilewright {
namespace {

namespace fs = std::filesystem;

// The file itself may be a link: a compiler looks for headers beside the link.
fs::path existing_file(const std::string& name) {
  std::error_code missing;
  if (!fs::is_regular_file(name, missing))
    throw InputError(fmt::format("there is no file {}: a program's arguments come after --", name));
  return fs::canonical(fs::absolute(name).parent_path()) / fs::path(name).filename();
}

}  // namespace

std::vector<Option> ProgramFlags::identifying_options() {
  return {
      {"--nvcc-flags", &nvcc_flags, "For a program: more flags for nvcc, such as '-Iinc -lcublas'"},
      {"--build", &build, "For a program's folder: the command that builds it, such as 'make app'"},
      {"--run", &run, "For a program's folder: the command that runs it, such as './app 4096'"},
      {"--args", &arguments, "For a program: its next argument. They may also follow --"},
      {"--kernel", &kernel,
       "For a program: time the kernels that this regular expression matches"}};
}

void ProgramFlags::add_to(Command& command) {
  command.add({{"sources", &more_sources, "A program's other source files"}});
  command.add(identifying_options());
  command.add(
      {{"--where", &conditions, "For a program: a condition in Python, such as 'TILE % ROWS == 0'"},
       {"--check", &check,
        "For a program: compare its copies to the host (outputs, the default), or trust its exit "
        "status (exit)"},
       {"--output-type", &output_type,
        "For a program: what those copies hold, where its kernels' signatures do not say: f16, "
        "bf16, f32, f64 or int"}});
}

bool ProgramFlags::given() const {
  return !more_sources.empty() || nvcc_flags || build || run || !arguments.empty() || kernel ||
         check || output_type || !conditions.empty();
}

// A folder may have the name of an operation, such as transpose.
bool ProgramFlags::is_named_by(const std::string& first) const {
  std::error_code missing;
  return program::is_source_name(first) || build || run ||
         (first.find_first_of("./") != std::string::npos && fs::is_directory(first, missing));
}

program::Spec ProgramFlags::spec(const std::string& first) const {
  program::Spec spec = {.nvcc_flags = nvcc_flags.value_or(""),
                        .build = build.value_or(""),
                        .run = run.value_or(""),
                        .arguments = arguments,
                        .kernel = kernel.value_or(""),
                        .check = check.value_or(""),
                        .output_type = output_type.value_or(""),
                        .parameters = {.values = parameters.values},
                        .conditions = conditions};
  std::error_code missing;
  if (fs::is_directory(first, missing)) {
    if (nvcc_flags || !more_sources.empty())
      throw InputError(
          "a folder is built by --build alone: leave out --nvcc-flags and other sources");
    spec.folder = fs::canonical(first);
    return spec;
  }
  if (build || run) {
    throw InputError(fmt::format(
        "--build and --run are for a folder, and {} is none: name the program's folder, or leave "
        "them out and put its arguments after --",
        first));
  }
  spec.base = fs::canonical(base.empty() ? "." : base);
  spec.sources = {existing_file(first)};
  for (const std::string& name : more_sources) spec.sources.push_back(existing_file(name));
  return spec;
}

}  // namespace tilewright
