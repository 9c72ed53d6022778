#include "kernels/matrix_operation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/embedded.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

constexpr Index least_chunk = 4;
constexpr Index most_chunk = Index{1} << 20;
constexpr double most_elements = 0x1p48;

/// Part of the source hash on host data. Raise it when a plan or the pipeline changes how fast a
/// configuration runs, so that older results are measured again.
constexpr const char* streaming_revision = "1";

std::size_t limit_of(const Problem& problem) {
  return problem.memory_limit.value_or(std::numeric_limits<std::size_t>::max());
}

}  // namespace

const Variant& MatrixOperation::variant(std::string_view name) const {
  for (const auto* list : {&description_.variants, &description_.tile_variants}) {
    const auto found = std::ranges::find(*list, name, &Variant::name);
    if (found != list->end()) return *found;
  }
  throw Error(fmt::format("{} has no variant {}", description_.name, name));
}

std::unique_ptr<Plan> MatrixOperation::plan(const Problem& problem, const Config& config) const {
  return make_plan(problem.shape, {.element_bytes = element_bytes(problem.dtype),
                                   .limit = limit_of(problem),
                                   .streams = static_cast<int>(config["streams"]),
                                   .chunk = config["chunk"]});
}

Problem MatrixOperation::complete(Problem problem, const DeviceInfo& device) const {
  if (problem.dtype.empty()) problem.dtype = "f32";
  if (std::ranges::count(description_.dtypes, problem.dtype) == 0) {
    throw InputError(fmt::format("{} has no type '{}': use {}", name(), problem.dtype,
                                 fmt::join(description_.dtypes, ", ")));
  }
  Shape& shape = problem.shape;
  if (shape.empty()) shape = {default_side(problem, device)};
  const std::size_t sides = split(description_.shape_form, 'x').size();
  if (shape.size() == 1) shape = Shape(sides, shape[0]);
  if (shape.size() != sides || std::ranges::min(shape) < 1) {
    throw InputError(fmt::format("{} cannot be tuned for the shape {}: give {}, each 1 or more",
                                 name(), format_shape(shape), description_.shape_form));
  }
  const Operands matrices = operands(shape);
  for (const Matrix& matrix : {matrices.a, matrices.b, matrices.c}) {
    if (static_cast<double>(matrix.rows) * static_cast<double>(matrix.cols) > most_elements) {
      throw InputError(
          fmt::format("the shape {} has a matrix of over 2^48 elements: use a smaller one",
                      format_shape(shape)));
    }
  }
  return problem;
}

std::vector<Space> MatrixOperation::spaces(const Problem& problem, const DeviceInfo& device) const {
  const int bytes = element_bytes(problem.dtype);
  // A plan's tiles are small, so the size of a grid is a question only for resident data.
  const Operands launched = problem.streamed() ? Operands{} : operands(problem.shape);
  std::vector<Space> result;
  for (const Variant& own :
       problem.streamed() ? description_.tile_variants : description_.variants) {
    if (own.on_gpu() != device.is_gpu()) continue;
    result.push_back(
        {own.name, own.parameters, [&own, launched, bytes, device](const Config& config) {
           return own.accepts(config, launched, bytes, device);
         }});
    if (problem.streamed()) add_streaming(result.back(), problem);
  }
  result.back().only_when_named = false;
  return result;
}

// The link matters more than the kernel here. So unless the user asks for more, the search keeps to
// the top rung with its default values, and spends its time on streams and chunks.
void MatrixOperation::add_streaming(Space& space, const Problem& problem) const {
  space.only_when_named = true;
  if (const std::optional<Config> usual = space.default_config()) {
    for (Parameter& parameter : space.parameters) parameter.values = {(*usual)[parameter.name]};
  }
  const Index chunk = first_chunk(problem);
  space.parameters.push_back({"streams", {4, 2, 8, 1}});
  space.parameters.push_back({"chunk", {chunk, chunk / 2, chunk / 4}});
  space.constraint = [this, problem, kernel_accepts = space.constraint](const Config& config) {
    return config["streams"] >= 1 && config["streams"] <= most_streams &&
           config["chunk"] >= least_chunk && config["chunk"] <= most_chunk &&
           kernel_accepts(config) && peak_bytes(problem, config) <= limit_of(problem);
  };
}

Index MatrixOperation::first_chunk(const Problem& problem) const {
  return std::max(4 * least_chunk, largest_chunk(problem, limit_of(problem)));
}

// The chunk of a tiny problem or limit would cut a large one into millions of steps.
Config MatrixOperation::rescale(Config config, const Problem& wanted, const Problem& stored) const {
  const auto chunk = config.values.find("chunk");
  if (chunk == config.values.end()) return config;
  const Index largest = first_chunk(wanted);
  const double share = static_cast<double>(chunk->second) / first_chunk(stored);
  chunk->second = static_cast<Index>(std::clamp(share, 0.25, 1.0) * largest);
  return config;
}

std::size_t MatrixOperation::peak_bytes(const Problem& problem, const Config& config) const {
  return problem.streamed() ? plan(problem, config)->peak_bytes() : 0;
}

std::optional<KernelSource> MatrixOperation::kernel(const Problem& problem,
                                                    const Config& config) const {
  const Variant& own = variant(config.variant);
  if (!own.on_gpu()) return std::nullopt;
  return own.source(config, element_bytes(problem.dtype));
}

std::string MatrixOperation::source_hash(const Config& config) const {
  SourceFiles files = with_includes(variant(config.variant).file, kernel_files());
  if (config.values.contains("chunk")) files["streaming revision"] = streaming_revision;
  return tilewright::source_hash(files);
}

double MatrixOperation::distance(const Problem& wanted, const Problem& stored) const {
  const int bytes = element_bytes(wanted.dtype);
  if (bytes != element_bytes(stored.dtype) || wanted.shape.size() != stored.shape.size()) {
    return std::numeric_limits<double>::infinity();
  }
  // Side by side, so that aspect ratio counts as well as size. Rows that start off a 16-byte
  // boundary take other paths through a kernel.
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
