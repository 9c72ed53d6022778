#include "runtime/core/matrix_operation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "tilewright/error.hpp"

namespace tilewright {
namespace {

constexpr Index least_chunk = 4;
constexpr Index most_chunk = Index{1} << 20;
constexpr double most_elements = 0x1p48;

// Below these sizes, zero-copy stores and gathering are several times slower than plain copies, so
// a search leaves them out.
constexpr Index least_chunk_for_stores = 512;
constexpr Index least_row_to_gather = 32 << 10;  // Bytes.

std::size_t limit_of(const Problem& problem) {
  return problem.memory_limit.value_or(std::numeric_limits<std::size_t>::max());
}

bool can_pin(const Problem& problem, const DeviceInfo& device) {
  return problem.data == Place::pageable && device.is_gpu();
}

}  // namespace

Placement Placement::of(Place place, const DeviceInfo& device) {
  Access all = place == Place::pinned ? Access::mapped : Access::staged;
  if (!device.is_gpu()) all = Access::copied;
  if (place == Place::device) all = Access::resident;
  Placement placement;
  placement.access.fill(all);
  return placement;
}

const Variant& MatrixOperation::variant(std::string_view name) const {
  for (const auto* list : {&description_.variants, &description_.tile_variants}) {
    const auto found = std::ranges::find(*list, name, &Variant::name);
    if (found != list->end()) return *found;
  }
  throw Error(fmt::format("{} has no variant {}", description_.name, name));
}

void MatrixOperation::require_runnable(const DeviceInfo& device) const {
  if (std::ranges::count(description_.variants, device.is_gpu(), &Variant::on_gpu) > 0) return;
  throw InputError(fmt::format("{} runs CUDA code, so it needs an NVIDIA GPU: it cannot run on {}",
                               name(), device.name));
}

Launch MatrixOperation::assemble(const Assembly& assembly, const Matrix& /*kept*/) const {
  const Variant& own = variant(assembly.config.variant);
  return own.assemble == nullptr ? assembly.load(own, assembly.config) : own.assemble(assembly);
}

std::unique_ptr<Plan> MatrixOperation::plan(const Problem& problem, const Config& config,
                                            const std::optional<Placement>& placement) const {
  const Variant& own = variant(config.variant);
  Budget budget = {.arguments = arguments(problem),
                   .limit = limit_of(problem),
                   .streams = static_cast<int>(config["streams"]),
                   .chunk = config["chunk"],
                   .math = arithmetic_of(problem.dtype)};
  for (int i = 0; i < budget.arguments.size(); ++i) {
    ArrayArgument& argument = budget.arguments[i];
    argument.column_major = placement && placement->column_major[i];
    budget.in_reach[i] =
        own.reaches(argument) || (placement && placement->access[i] == Access::resident);
  }
  budget.scratch_bytes = [this, &own, config,
                          bytes = bytes_of(problem.dtype)](const Arguments& tiles) {
    return own.scratch_for(config, bind(tiles), bytes).least;
  };
  return make_plan(budget);
}

Shape MatrixOperation::shape_of(const Arguments& call) const {
  const Sides all = sides(call);
  return {all.begin(), all.begin() + side_count()};
}

Problem MatrixOperation::complete(Problem problem, const DeviceInfo& device) const {
  if (problem.dtype.empty()) problem.dtype = "f32";
  if (std::ranges::count(description_.dtypes, problem.dtype) == 0) {
    throw InputError(fmt::format("{} has no type '{}': use {}", name(), problem.dtype,
                                 fmt::join(description_.dtypes, ", ")));
  }
  if (!problem.axes.empty()) throw InputError(name() + " takes no axes: leave them out");
  Shape& shape = problem.shape;
  if (shape.empty()) shape = {default_side(problem, device)};
  const std::size_t count = side_count();
  if (shape.size() == 1) shape = Shape(count, shape[0]);
  if (shape.size() != count || std::ranges::min(shape) < 1) {
    throw InputError(fmt::format("{} cannot be tuned for the shape {}: give {}, each 1 or more",
                                 name(), format_shape(shape), description_.shape_form));
  }
  for (const Matrix& matrix : arguments(problem)) {
    if (static_cast<double>(matrix.rows) * static_cast<double>(matrix.cols) > most_elements) {
      throw InputError(
          fmt::format("the shape {} has a matrix of over 2^48 elements: use a smaller one",
                      format_shape(shape)));
    }
  }
  return problem;
}

std::vector<const Variant*> MatrixOperation::variants_for(const Problem& problem,
                                                          const DeviceInfo& device) const {
  const KernelParams whole = params(problem);
  std::vector<const Variant*> found;
  for (const Variant& own :
       problem.streamed() ? description_.tile_variants : description_.variants) {
    if (own.runs_on(device) && own.takes(problem.dtype) && own.suits(problem.data) &&
        own.applies_to(whole, bytes_of(problem.dtype)))
      found.push_back(&own);
  }
  return found;
}

std::vector<Space> MatrixOperation::spaces(const Problem& problem, const DeviceInfo& device) const {
  require_runnable(device);
  const int bytes = bytes_of(problem.dtype);
  // A plan's tiles are small, so only resident data can exceed the limit on the grid's size.
  const KernelParams launched = params(
      problem.streamed() ? Problem{problem.op, problem.dtype, Shape(side_count())} : problem);
  std::vector<Space> result;
  for (const Variant* own : variants_for(problem, device)) {
    result.push_back(
        {own->name, own->parameters_for(bytes),
         [this, own, launched, bytes, device, limit = limit_of(problem)](const Config& config) {
           return own->accepts(config, launched, bytes, device) &&
                  own->scratch_for(config, launched, bytes).least + table(config).size() <= limit;
         }});
    result.back().only_when_named =
        !own->yields_to.empty() && variant(own->yields_to).applies_to(launched, bytes);
    if (problem.streamed()) add_streaming(result.back(), problem, device);
  }
  result.back().only_when_named = false;
  return result;
}

void MatrixOperation::add_streaming(Space& space, const Problem& problem,
                                    const DeviceInfo& device) const {
  const Reach reach = variant(space.variant).reach;
  const Index chunk = first_chunk(problem);
  if (reach == Reach::everything) {
    // With nothing to overlap and no slot to fit, tiles only set the order of the work. Larger
    // ones than these touch so many host pages at once that they can take twice as long.
    space.parameters.push_back({"streams", {1}});
    space.parameters.push_back({"chunk", {8192, 4096}});
  } else if (reach == Reach::output) {
    // A tile has just two stages, and more streams would only run more kernels at once.
    space.parameters.push_back({"streams", {2}});
    space.only_when_named = chunk < least_chunk_for_stores;
    space.parameters.push_back({"chunk", {chunk, chunk / 2}});
  } else {
    // PCIe matters more than the kernel here. So unless the user asks for more, the search keeps
    // to the best variant with its default values, and spends its time on streams and chunks.
    space.only_when_named = true;
    if (const std::optional<Config> usual =
            description_.tunes_tile_variants ? std::nullopt : space.default_config()) {
      for (Parameter& parameter : space.parameters) parameter.values = {(*usual)[parameter.name]};
    }
    if (can_pin(problem, device)) space.parameters.push_back({"pin", {0, 1}});
    if (can_gather(problem, device)) {
      space.parameters.push_back({"gather", {0}});
      if (std::ranges::max(problem.shape) * bytes_of(problem.dtype) >= least_row_to_gather)
        space.parameters.back().values.emplace_back(1);
    }
    space.parameters.push_back({"streams", {2, 4, 8, 1}});
    space.parameters.push_back({"chunk", {chunk, chunk / 2, chunk / 4}});
  }
  const Index stream_limit = reach == Reach::everything ? 1 : most_streams;
  space.constraint = [this, problem, stream_limit,
                      kernel_accepts = space.constraint](const Config& config) {
    const auto within = [&](const char* name, Index least, Index most) {
      return !config.values.contains(name) || (config[name] >= least && config[name] <= most);
    };
    return within("streams", 1, stream_limit) && within("chunk", least_chunk, most_chunk) &&
           within("pin", 0, 1) && within("gather", 0, 1) && kernel_accepts(config) &&
           peak_bytes(problem, config) <= limit_of(problem);
  };
}

bool MatrixOperation::can_gather(const Problem& problem, const DeviceInfo& device) const {
  return description_.has_thin_tiles && problem.data == Place::pinned && device.is_gpu();
}

Index MatrixOperation::first_chunk(const Problem& problem) const {
  return std::max(4 * least_chunk, largest_chunk(problem, limit_of(problem)));
}

Config MatrixOperation::rescale(Config config, const Problem& wanted, const Problem& stored,
                                const DeviceInfo& device) const {
  if (!wanted.streamed()) {
    const auto own = std::ranges::find(description_.variants, config.variant, &Variant::name);
    if (own == description_.variants.end() || own->refit == nullptr) return config;
    return own->refit(config, params(wanted), device);
  }
  const auto chunk = config.values.find("chunk");
  const auto own = std::ranges::find(description_.tile_variants, config.variant, &Variant::name);
  if (chunk == config.values.end() || !std::holds_alternative<std::int64_t>(chunk->second) ||
      own == description_.tile_variants.end() || own->reach == Reach::everything)
    return config;

  // The chunk of a tiny problem or limit would cut a large one into millions of steps.
  const double fraction = static_cast<double>(config["chunk"]) / first_chunk(stored);
  chunk->second = static_cast<std::int64_t>(std::clamp(fraction, 0.25, 1.0) * first_chunk(wanted));
  const auto keep_if = [&](const char* name, bool applies) {
    config.values.try_emplace(name, 0);
    if (!applies) config.values.erase(name);
  };
  // Gathering takes all cores, and pays only where rows lie far apart. So it is not carried over to
  // a smaller problem.
  if (std::ranges::max(wanted.shape) < std::ranges::max(stored.shape))
    config.values.erase("gather");
  keep_if("pin", can_pin(wanted, device));
  keep_if("gather", can_gather(wanted, device));
  return config;
}

std::size_t MatrixOperation::peak_bytes(const Problem& problem, const Config& config) const {
  const std::size_t kept = table(config).size();
  if (problem.streamed()) return kept + plan(problem, config)->peak_bytes();
  return kept + variant(config.variant)
                    .scratch_for(config, params(problem), bytes_of(problem.dtype))
                    .within(limit_of(problem) - kept);
}

KernelSource MatrixOperation::source(const Variant& step, const Config& config,
                                     const Problem& problem) const {
  return step.source(config, bytes_of(problem.dtype), library_);
}

std::optional<KernelSource> MatrixOperation::kernel(const Problem& problem,
                                                    const Config& config) const {
  const Variant& own = variant(config.variant);
  if (own.kernel.empty()) return std::nullopt;
  return source(own, config, problem);
}

SourceFiles MatrixOperation::source_files(const Variant& own) const {
  SourceFiles files = with_includes(own.file, library_);
  for (const std::string& file : own.other_files) files.merge(with_includes(file, library_));
  return files;
}

std::string MatrixOperation::source_hash(const Config& config) const {
  return token_hash(source_files(variant(config.variant)));
}

std::string MatrixOperation::ceiling_name(const Problem& problem,
                                          const DeviceInfo& /*device*/) const {
  return problem.streamed() ? "link" : "copy";
}

bool MatrixOperation::is_vendor_library(const Config& config) const {
  const auto own = std::ranges::find(description_.variants, config.variant, &Variant::name);
  return own != description_.variants.end() && own->is_vendor_library();
}

double MatrixOperation::distance(const Problem& wanted, const Problem& stored) const {
  const int bytes = element_bytes(wanted.dtype);
  const ElementType* const stored_type = find_element_type(stored.dtype);
  if (stored_type == nullptr || stored_type->bytes != bytes ||
      wanted.shape.size() != stored.shape.size()) {
    return std::numeric_limits<double>::infinity();
  }
  // Each side is compared by itself, so that aspect ratio counts as well as size. Rows that start
  // off a 16-byte boundary take other paths through a kernel.
  const auto aligned = [&](Index side) { return side % (16 / bytes) == 0; };
  double total = 0;
  for (std::size_t i = 0; i < wanted.shape.size(); ++i) {
    const auto ours = static_cast<double>(wanted.shape[i] + 1);
    total += std::abs(std::log2(ours / (static_cast<double>(stored.shape[i]) + 1)));
    if (aligned(wanted.shape[i]) != aligned(stored.shape[i])) total += 1;
  }
  return total;
}

}  // namespace tilewright
