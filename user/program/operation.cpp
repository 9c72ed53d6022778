#include "user/program/operation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "device/compiler.hpp"
#include "device/nvcc.hpp"
#include "io/hash.hpp"
#include "runtime/store/store.hpp"
#include "tuner/measure/workload.hpp"
#include "user/expression/expression.hpp"
#include "user/program/output_array.hpp"
#include "user/program/patch.hpp"
#include "user/program/runner.hpp"
#include "user/program/tracer_library.hpp"

namespace tilewright {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_parameters = 256;

program::Spec checked(program::Spec spec) {
  if (!spec.check.empty() && spec.check != "outputs" && spec.check != "exit")
    throw InputError(fmt::format("there is no --check '{}': use outputs or exit", spec.check));
  if (!spec.output_type.empty()) program::require_output_type(spec.output_type);
  if (spec.parameters.values.size() > most_parameters)
    throw InputError(fmt::format("--set names over {} parameters: set fewer", most_parameters));
  return spec;
}

Space space_of(const program::Spec& spec) {
  Space space = {spec.path().filename(), {}, {}};
  python::Names names;
  for (const auto& [name, values] : spec.parameters.values) {
    space.parameters.push_back({name, values});
    names.variables.push_back(name);
    names.lists[name] = values;
  }
  for (const std::string& text : spec.conditions) {
    const python::Expression rule(text, names, "--where");
    space.conditions.push_back({rule.uses(), std::bind_front(&python::Expression::holds, rule)});
  }
  return space;
}

std::vector<std::string> names_in(const auto& values) {
  std::vector<std::string> names;
  names.reserve(values.size());
  for (const auto& [name, value] : values) names.push_back(name);
  return names;
}

/// The command that starts the program, without the program's own name if nvcc builds it.
std::string run_words(const program::Spec& spec) {
  return fmt::format("{}{}{}", spec.run, spec.run.empty() || spec.arguments.empty() ? "" : " ",
                     fmt::join(spec.arguments, " "));
}

}  // namespace

UserProgram::UserProgram(program::Spec spec)
    : spec_(checked(std::move(spec))),
      timed_kernels_(spec_.kernel),
      sources_(read_sources(spec_)),
      parameters_(sources_, spec_.parameters),
      builder_(spec_, sources_),
      space_(space_of(spec_)) {}

std::vector<std::string> UserProgram::worker_words() const {
  program::Spec stamped = spec_;
  stamped.stamp = sources_.stamp;
  std::vector<std::string> words = stamped.words();
  words.insert(words.begin(), "--program");
  return words;
}

std::vector<fs::path> UserProgram::source_files() const {
  std::vector<fs::path> paths;
  for (const auto& [path, text] : sources_.texts) paths.push_back(path);
  return paths;
}

void UserProgram::require_compiler() const {
  if (!spec_.has_own_build()) find_nvcc();
}

void UserProgram::require_startable(const DeviceInfo& device) const {
  require_compiler();
  if (spec_.has_own_build() && spec_.run.empty())
    throw InputError("--run is missing: give the command that starts the program, such as './app'");
  if (!device.is_gpu() && !program::has_own_tracer()) {
    throw InputError(fmt::format(
        "{} is a CUDA program, so it needs an NVIDIA GPU: without one, use --compile-only",
        name()));
  }
}

void UserProgram::require_runnable(const DeviceInfo& device) const {
  require_startable(device);
  program::find_tracer();
}

fs::path UserProgram::built(const Config& config, int capability) const {
  return builder_.build(parameters_.edits(config, program::LineNumbers::kept), capability);
}

std::optional<std::string> UserProgram::build_id(const Problem& /*problem*/,
                                                 const Config& config) const {
  return builder_.id(parameters_.edits(config, program::LineNumbers::kept));
}

// There is no code hash. A parameter may change only the host's code, and nvcc's executables differ
// from build to build anyway.
Build UserProgram::build(const Problem& /*problem*/, const Config& config, int capability) const {
  return timed_kernels_.resources(program::build_log(built(config, capability)));
}

Config UserProgram::baseline(int capability) const {
  Config from_outside = default_config(*this, problem(), {});
  std::erase_if(from_outside.values,
                [&](const auto& one) { return !parameters_.is_only_used(one.first); });
  for (Config config = {name()};; config = from_outside) {
    try {
      built(config, capability);
      return config;
    } catch (const CompileError& error) {
      if (config != from_outside) continue;
      throw InputError(fmt::format(
          "{} does not build as it stands{}: {}", name(),
          config.values.empty() ? "" : ", nor with " + format_values(config), error.what()));
    }
  }
}

program::Invocation UserProgram::prepare(const Config& config, int capability,
                                         const fs::path& scratch) const {
  return builder_.working_copy(built(config, capability), scratch);
}

std::string UserProgram::patch(const Config& config) const {
  const program::Edits edits = parameters_.edits(config, program::LineNumbers::shifted);
  const auto holds_all = [&](const fs::path& folder) {
    return std::ranges::all_of(
        edits, [&](const auto& one) { return program::is_within(one.first, folder); });
  };
  fs::path root = fs::current_path();
  if (!holds_all(root)) root = spec_.has_own_build() ? spec_.folder : spec_.path().parent_path();
  while (!holds_all(root)) root = root.parent_path();
  return program::unified_diff(sources_.texts, edits, root);
}

// A winner holds only for the arguments and the kernels that it was timed with, so they count too.
std::string UserProgram::source_hash(const Config& /*config*/) const {
  Hash hash;
  hash.add(sources_.hash).add(spec_.nvcc_flags).add(spec_.build).add(spec_.kernel).add(spec_.run);
  for (const std::string& argument : spec_.arguments) hash.add(argument);
  return hash.hex();
}

std::string UserProgram::inputs_hash() const {
  Hash hash;
  hash.add(builder_.settings_hash()).add(reference()).add(spec_.output_type);
  // The baseline may take its values from the first configuration.
  for (const auto& [parameter, values] : spec_.parameters.values) {
    if (parameters_.is_only_used(parameter)) hash.add(format_value(values.front()));
  }
  return hash.hex();
}

std::optional<KernelRecord> UserProgram::record() const {
  program::Spec plain = spec_;
  plain.parameters = {};
  plain.conditions.clear();
  plain.stamp.clear();
  Hash lineage;
  lineage.add(spec_.path().native()).add(spec_.kernel).add(run_words(spec_));
  for (const std::string& parameter : names_in(spec_.parameters.values)) lineage.add(parameter);
  return KernelRecord{.name = spec_.kernel,
                      .file = name(),
                      .arguments = run_words(spec_),
                      .options = plain.words(),
                      .lineage = lineage.hex(),
                      .inputs_hash = inputs_hash(),
                      .default_config = {name(), parameters_.as_written().values}};
}

// A search over other parameters, or a benchmark with none, must not replace a winner.
bool UserProgram::owns(const Entry& entry) const {
  return entry.source_hash == source_hash({}) &&
         names_in(entry.config.values) == names_in(spec_.parameters.values);
}

std::string UserProgram::reference() const {
  return std::string(spec_.checks_outputs() ? baseline_as_reference : exit_as_reference);
}

std::unique_ptr<Workload> UserProgram::workload(const Problem& /*problem*/,
                                                Device& /*device*/) const {
  throw Error(name() + " is a program, so it runs in a process of its own");
}

std::unique_ptr<ProgramRunner> UserProgram::runner(const DeviceInfo& device,
                                                   double timeout_seconds) const {
  return std::make_unique<program::Runner>(*this, device, timeout_seconds);
}

}  // namespace tilewright
