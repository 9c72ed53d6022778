#include "user/t1/operation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "device/compiler.hpp"
#include "device/compiler_log.hpp"
#include "device/machine_code.hpp"
#include "io/hash.hpp"
#include "runtime/store/store.hpp"
#include "user/streaming/slab_code.hpp"
#include "user/t1/workload.hpp"

namespace tilewright {
namespace {

Shape size_for(const T1File& file, const Shape& asked) {
  Shape own = file.problem_size();
  if (own.empty()) {
    own = {largest_buffer(file)};
    if (asked.empty() || asked == own) return own;
    file.kernel()["ProblemSize"].refuse(
        "is missing, so the size cannot be changed: add it, and use it in the other sizes");
  }
  if (asked.empty()) return own;
  if ((asked.size() != 1 && asked.size() != own.size()) || std::ranges::min(asked) < 1) {
    throw InputError(fmt::format("{} cannot have the size {}: give one like {}", file.kernel_name(),
                                 format_shape(asked), format_shape(own)));
  }
  return asked.size() == 1 ? Shape(own.size(), asked[0]) : asked;
}

bool lists(const Parameter& parameter, const Config& config) {
  const auto given = config.values.find(parameter.name);
  // A tool that rewrites best.json may have turned 2.0 into 2.
  return given != config.values.end() &&
         std::ranges::any_of(parameter.values,
                             [text = format_value(given->second)](const Value& own) {
                               return format_value(own) == text || format_value(own) == text + ".0";
                             });
}

}  // namespace

UserKernel::UserKernel(T1File file, const Shape& size, KernelLoaders loaders)
    : file_(std::move(file)),
      reference_(file_.for_reference_kernel()),
      size_(size_for(file_, size)),
      space_(file_.space(size_)),
      loaders_(loaders) {}

const KernelFile& UserKernel::kernel_file() const {
  if (!kernel_file_) kernel_file_.emplace(file_, size_, space_.default_config());
  return *kernel_file_;
}

const KernelFile& UserKernel::reference_file() const {
  if (!reference_file_) reference_file_.emplace(reference_.value(), size_, space_.default_config());
  return *reference_file_;
}

const KernelFile& UserKernel::file_for(const Config& config) const {
  return config.variant == reference_variant ? reference_file() : kernel_file();
}

Signature UserKernel::default_signature(const KernelFile& file, const DeviceInfo& device) const {
  const KernelSource source = file.source(default_config(*this, problem(), device));
  return read_signature(compile(source, capability_to_compile_for(device)).probe);
}

LoadedKernel UserKernel::load(const Config& config, const DeviceInfo& device) const {
  return loaders_.resident(file_for(config), config, device);
}

bool UserKernel::computes_reference() const {
  return std::ranges::any_of(
      arguments(), [](const Argument& argument) { return argument.checked && !argument.expected; });
}

Config UserKernel::reference_author() const {
  Config config = default_config(*this, problem(), {});
  if (reference_) config.variant = reference_variant;
  return config;
}

bool UserKernel::has_source() const {
  std::error_code missing;
  return is_regular_file(file_.resolve(file_.kernel()["KernelFile"].text("")), missing);
}

bool UserKernel::syncs_grid() const try {
  if (!kernel_file().names_the_grid()) return false;
  return compile(kernel_file().source(default_config(*this, problem(), {})),
                 capability_to_compile_for(gpu_))
      .syncs_grid;
} catch (const CompileError&) {
  return false;
}

const std::vector<Argument>& UserKernel::arguments() const {
  if (arguments_.empty()) arguments_ = read_arguments(file_, size_);
  return arguments_;
}

Problem UserKernel::complete(Problem asked, const DeviceInfo& /*device*/) const {
  if (!asked.dtype.empty() && asked.dtype != problem().dtype)
    throw InputError("a T1 file has its own types: leave out --dtype");
  if (!asked.streamed() && asked.memory_limit)
    throw InputError("a kernel on the device's own data takes no memory: leave out --memory-limit");
  if (asked.streamed()) layout();
  return {name(), problem().dtype, size_, asked.data, asked.memory_limit};
}

std::vector<Space> UserKernel::spaces(const Problem& problem, const DeviceInfo& device) const {
  if (device.is_gpu()) gpu_ = device;
  Space space = space_;
  if (problem.streamed()) layout().extend(space, problem);
  return {space};
}

std::optional<std::string> UserKernel::build_id(const Problem& problem,
                                                const Config& config) const {
  return Operation::build_id(problem, config).value() + (problem.streamed() ? layout().hash() : "");
}

Build UserKernel::build(const Problem& problem, const Config& config, int capability) const try {
  if (!problem.streamed()) return Operation::build(problem, config, capability);
  DeviceInfo gpu = gpu_;
  gpu.index = 0;
  gpu.capability = capability;
  const Cubin cubin = slab_code(config, gpu).assemble();
  return {behaviour_hash(cubin), cubin.registers, cubin.spill_bytes, static_shared_bytes(cubin)};
} catch (const WrongDeclaration&) {
  return {};  // That may depend on the GPU, so it is left for the trial to report.
}

std::string UserKernel::inputs_hash() const {
  if (!inputs_hash_.empty()) return inputs_hash_;
  Hash hash;
  if (computes_reference()) hash.add(to_string(reference_author()));
  if (reference_) hash.add(reference_file().hash());
  if (SlabLayout::is_declared_by(file_)) hash.add(declared_layout().hash());
  return inputs_hash_ = hash.add(hash_of(arguments())).hex();
}

KernelRecord UserKernel::description() const {
  KernelRecord result = kernel_file().record();
  result.arguments = argument_types(file_);
  result.scalars = integer_scalars(file_, size_);
  result.default_config = default_config(*this, problem(), {});
  result.cooperative = result.cooperative || syncs_grid();
  if (kernel_file().geometry().uses_multiprocessors()) result.multiprocessors = gpu_.processors;
  // A KernelSpec has no file of its own, so it is known by its source's, its name and its options.
  std::error_code missing;
  const bool has_file = std::filesystem::is_regular_file(file_.path(), missing);
  const std::filesystem::path path =
      has_file ? file_.path() : file_.resolve(file_.kernel()["KernelFile"].text());
  Hash lineage;
  lineage.add(std::filesystem::weakly_canonical(path, missing).string());
  if (!has_file) lineage.add(result.name).add(file_.kernel()["CompilerOptions"].dump());
  result.lineage = lineage.hex();
  return result;
}

UserCeiling UserKernel::ceiling(const DeviceInfo& device) const {
  const Work own = work(problem());
  return {own, arguments(), own.flops > 0 && device.is_gpu() ? peak_rates(device) : PeakRates()};
}

std::optional<KernelRecord> UserKernel::record() const {
  KernelRecord result = description();
  result.inputs_hash = inputs_hash();
  return result;
}

bool UserKernel::owns(const Entry& entry) const {
  if (entry.source_hash != kernel_file().hash()) return false;
  // A KernelSpec that is only launched, and not tuned, declares no arguments.
  const std::string types = argument_types(file_);
  if (entry.kernel && !types.empty() && entry.kernel->arguments != types) return false;
  if (entry.kernel && !entry.kernel->scalars.empty()) try {
      const std::string scalars = integer_scalars(file_, entry.problem.shape);
      if (!scalars.empty() && scalars != entry.kernel->scalars) return false;
    } catch (const InputError&) {
      return false;  // This file cannot have the entry's size.
    }
  // A parameter may also be a constant of the problem, such as a filter's width. So the winner's
  // value must still be listed, or else that of the default which it was tuned beside.
  return std::ranges::all_of(space_.parameters, [&](const Parameter& parameter) {
    return lists(parameter, entry.config) ||
           (entry.kernel && lists(parameter, entry.kernel->default_config));
  });
}

std::unique_ptr<Operation> UserKernel::resized(const Shape& size) const {
  auto other = std::make_unique<UserKernel>(file_, size, loaders_);
  if (hash_of(other->arguments()) == hash_of(arguments())) return nullptr;
  if (other->kernel_file().hash() != kernel_file().hash())
    throw SourceChanged("its source was changed during the run");
  return other;
}

std::string UserKernel::reference() const {
  if (file_.is_unchecked()) return std::string(no_reference);
  return std::string(computes_reference() && !reference_ ? default_as_reference : given_reference);
}

void UserKernel::require_matching_arguments(const DeviceInfo& device) const {
  try {
    passed_arguments(arguments(), default_signature(kernel_file(), device));
  } catch (const CompileError&) {
    // That is one configuration's fault, and is reported as such.
  }
}

void UserKernel::require_valid(const DeviceInfo& device) const {
  const bool has_arguments = !argument_types(file_).empty();
  if (!file_.is_cuda()) return;
  const Config usual = default_config(*this, problem(), device);
  LaunchGeometry(file_, size_).dimensions(usual, gpu_.processors);
  if (reference_) LaunchGeometry(*reference_, size_).dimensions(usual, gpu_.processors);
  // Another tool's script may supply the arguments, and then only the space is of interest.
  if (!has_arguments) return;
  if (SlabLayout::is_declared_by(file_)) declared_layout();
  try {
    work(problem());
    if (!has_source()) return;
    for (const KernelFile* own : {&kernel_file(), reference_ ? &reference_file() : &kernel_file()})
      passed_arguments(arguments(), default_signature(*own, device));
  } catch (const DataUnavailable&) {
    if (has_source()) throw;
  } catch (const CompileError& error) {
    // With a reference of its own, a file may well rule out its default configuration.
    const std::string_view cause = error.what();
    if (computes_reference() || !rules_out_configuration(cause.substr(cause.find(": ") + 2)))
      throw InputError(fmt::format(
          "with {}, {}", usual.values.empty() ? "no parameters" : format_values(usual), cause));
  }
}

void UserKernel::require_runnable(const DeviceInfo& device) const {
  kernel_file();
  if (reference_) reference_file();
  work(problem());  // It reads the arguments too.
  if (device.is_gpu() || loaders_.resident != load_on_gpu) return;
  require_matching_arguments(device);  // With a GPU, the worker does this.
  throw InputError(fmt::format(
      "{} is CUDA code, so it needs an NVIDIA GPU: without one, use --dry-run or --replay",
      name()));
}

double UserKernel::distance(const Problem& wanted, const Problem& stored) const {
  if (stored.dtype != wanted.dtype || stored.shape.size() != wanted.shape.size()) return INFINITY;
  double total = 0;
  for (std::size_t i = 0; i < wanted.shape.size(); ++i) {
    total += std::abs(
        std::log2(static_cast<double>(wanted.shape[i]) / static_cast<double>(stored.shape[i])));
  }
  return total;
}

std::unique_ptr<Workload> UserKernel::workload(const Problem& problem, Device& device) const {
  require_runnable(device.info());
  return std::make_unique<UserWorkload>(*this, problem, device);
}

}  // namespace tilewright
