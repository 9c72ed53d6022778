#include "kernels/solve/detail/operation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "io/hash.hpp"
#include "kernels/operations.hpp"
#include "kernels/solve/detail/plan.hpp"
#include "kernels/solve/detail/workload.hpp"
#include "kernels/solve/lu/host_room.hpp"
#include "kernels/solve/variants.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace detail {
namespace {

constexpr int network_size = 6000;
constexpr Index long_row = 48;  // In nonzeros of both factors, on average.

/// Keeps the values of `vectors` that suit `count` right-hand sides, the most promising first: the
/// widest that leaves no SM or core idle.
void suit_widths(std::vector<Value>& widths, Index count, int processors) {
  const auto width = [](const Value& value) { return std::get<std::int64_t>(value); };
  const Index per_processor =
      std::max<Index>(width(widths.front()), count / std::max(processors, 1));
  std::erase_if(widths, [&](const Value& value) { return width(value) > 2 * per_processor; });
  if (widths.size() > 1 && width(widths.back()) > count) widths.pop_back();
  std::ranges::sort(widths, {}, [&](const Value& value) {
    return std::pair(width(value) > per_processor, -width(value));
  });
}

}  // namespace

SolveOperation::SolveOperation(std::optional<sparse::Lu> lu, std::string label,
                               std::optional<sparse::Columns> matrix)
    : MatrixOperation(kernel_files(), {.name = "solve",
                                       .dtypes = {"f64"},
                                       .shape_form = "ROWSxNONZEROSxCOUNT",
                                       .chunk_meaning = "KiB a stream",
                                       .variants = sparse::solve_variants(),
                                       .tile_variants = sparse::solve_variants(),
                                       .tunes_tile_variants = true}),
      label_(std::move(label)),
      matrix_(std::move(matrix)),
      lu_(std::move(lu)) {}

const sparse::Lu& SolveOperation::lu() const {
  std::call_once(factored_, [&] {
    if (!lu_) lu_ = sparse::factor(network_size, sparse::grid_network(network_size));
    nonzeros_ = lu_->nonzeros();
    if (nonzeros_ > std::numeric_limits<int>::max())
      throw InputError(fmt::format("the factors have {} nonzeros, over 2^31", nonzeros_));
  });
  return *lu_;
}

Problem SolveOperation::complete(Problem problem, const DeviceInfo& device) const {
  if (problem.dtype.empty()) problem.dtype = "f64";
  const Shape given = problem.shape;
  const Index count = given.empty() ? default_side(problem, device) : given.back();
  problem.shape = shape_of(arguments({.shape = {lu().size(), 0, count}}));
  if (given.size() > 3 ||
      (!given.empty() && !std::equal(given.begin(), given.end() - 1, problem.shape.begin()))) {
    throw InputError(
        fmt::format("the shape {} is not of {}, which has {} rows and {} nonzeros in its factors: "
                    "give --matrix, "
                    "and as the shape just the number of right-hand sides",
                    format_shape(given), label_, problem.shape[0], problem.shape[1]));
  }
  return MatrixOperation::complete(std::move(problem), device);
}

std::vector<Space> SolveOperation::spaces(const Problem& problem, const DeviceInfo& device) const {
  std::vector<Space> all = MatrixOperation::spaces(problem, device);
  const Index count = problem.shape[2];
  const KernelParams one_vector = params({.shape = {problem.shape[0], 0, 1}});
  const Value whole_warp = std::int64_t{warp_size};
  for (Space& space : all) {
    for (std::size_t i = 0; i < variant(space.variant).parameters.size(); ++i) {
      Parameter& parameter = space.parameters[i];
      // A level with few rows takes as long as its longest, so long rows get a whole warp each.
      if (parameter.name == "lanes" && problem.shape[1] >= long_row * problem.shape[0])
        parameter.values.insert(parameter.values.begin(), whole_warp);
      if (parameter.name == "vectors") {
        suit_widths(parameter.values, count, device.processors);
      } else if (problem.streamed()) {
        parameter.values.resize(1);  // PCIe is the bottleneck, so the kernel is not tuned.
      }
    }
    // Streaming never splits a vector, so one must fit in shared memory for host data too.
    space.constraint = [=, &own = variant(space.variant),
                        rest = space.constraint](const Config& config) {
      return own.accepts(config, one_vector, sizeof(double), device) && rest(config);
    };
  }
  const auto batched = std::ranges::find(all, "batched", &Space::variant);
  if (batched != all.end() && count < 4 * device.processors)
    std::iter_swap(batched - 1, batched);  // `levels` spreads few vectors over more blocks.

  // On host data, only the highest variant of the ladder that can run is searched.
  bool found = false;
  for (auto space = all.rbegin(); problem.streamed() && space != all.rend(); ++space) {
    space->only_when_named = found;
    found = found || space->default_config().has_value();
  }
  return all;
}

Arguments solve_arguments(const Matrix& b, const Matrix& x) {
  const ElementType& type = element_type("f64");
  return {{b, type}, {x, type, Use::write}};
}

Arguments SolveOperation::arguments(const Problem& problem) const {
  const Matrix vectors = dense(problem.shape[0], problem.shape[2]);
  return solve_arguments(vectors, vectors);
}

KernelParams SolveOperation::bind(const Arguments& arguments) const {
  return sparse::SolveParams{arguments[0], arguments[1], arguments.scratch};
}

Sides SolveOperation::sides(const Arguments& arguments) const {
  lu();
  return {arguments.output().rows, nonzeros_, arguments.output().cols};
}

bool SolveOperation::has_data_for(const Problem& problem) const {
  return problem.shape[0] == lu().size() && problem.shape[1] == nonzeros_;
}

const sparse::Table& SolveOperation::table_for(const Config& config) const {
  const auto value = [&](const char* name, Index otherwise) {
    return config.values.contains(name) ? config[name] : otherwise;
  };
  const bool in_packets = config.values.contains("depth");
  const sparse::PacketLayout layout = {
      in_packets ? static_cast<int>(config["threads"] / warp_size) : 0,
      static_cast<int>(value("depth", 0)), value("fill", 0)};
  const bool by_column = config.variant == "column";
  const TableKey key = {by_column, layout.warps, layout.depth, layout.fill};

  const std::scoped_lock lock(mutex_);
  if (const auto known = tables_.find(key); known != tables_.end()) return known->second;
  sparse::Table made = sparse::naming_the_task("lay the factors out", [&] {
    return by_column    ? column_table(lu())
           : in_packets ? packet_table(lu(), layout)
                        : level_table(lu());
  });
  return tables_.emplace(key, std::move(made)).first->second;
}

std::span<const std::byte> SolveOperation::table(const Config& config) const {
  return table_for(config).bytes;
}

Launch SolveOperation::assemble(const Assembly& assembly, const Matrix& kept) const {
  const Variant& own = variant(assembly.config.variant);
  const sparse::Table& laid_out = table_for(assembly.config);
  std::vector<sparse::TablePart> launches = laid_out.launches;
  if (assembly.config.values.contains("spread"))
    launches = join_narrow_levels(launches, assembly.config["spread"]);
  Launch place;
  if (!own.on_gpu()) {
    launches = join_narrow_levels(launches, std::numeric_limits<Index>::max());
    launches.resize(1);  // The CPU also permutes B, so it runs even if no level has work.
  } else if (laid_out.needs_placing) {
    place = assembly.load(sparse::place_step(), {});
  }
  return [kept, place, launches, step = assembly.load(own, assembly.config)](
             const sparse::SolveParams& given, Stream& stream) {
    sparse::SolveParams launch = given;
    launch.table = kept;
    if (place) place(launch, stream);
    for (const sparse::TablePart& part : launches) {
      launch.part = part;
      step(launch, stream);
    }
  };
}

std::string SolveOperation::inputs_hash() const {
  const std::scoped_lock lock(mutex_);
  if (!hash_.empty()) return hash_;
  Hash hash;
  for (int j = 0; j < lu().size(); ++j) {
    hash.add(fmt::format("{} {} {}", lu_->row_order[j], lu_->col_order[j], lu_->diagonal[j]));
    for (const sparse::Columns* triangle : {&lu_->below, &lu_->above}) {
      for (const auto& [value, row] : (*triangle)[j]) hash.add(fmt::format("{} {}", row, value));
    }
  }
  return hash_ = hash.hex();
}

Work SolveOperation::work(const Problem& problem) const {
  constexpr double nonzero_bytes = sizeof(double) + sizeof(int);
  return {.bytes = static_cast<double>(resident_bytes(problem)) + nonzero_bytes * problem.shape[1]};
}

std::unique_ptr<Workload> SolveOperation::workload(const Problem& problem, Device& device) const {
  return std::make_unique<SolveWorkload>(*this, problem, device);
}

Index SolveOperation::default_side(const Problem& problem, const DeviceInfo& /*device*/) const {
  return problem.streamed() ? 1024 : 1;
}

// Strided copies are slow on short rows, so panels are as wide as still lets copies overlap.
Index SolveOperation::largest_chunk(const Problem& problem, std::size_t limit) const {
  const std::size_t overlaps = std::clamp(resident_bytes(problem) / 8, 4 * mib, 64 * mib);
  return std::bit_floor(std::min(limit / 4, overlaps) / kib);
}

std::unique_ptr<Plan> SolveOperation::make_plan(const Budget& budget) const {
  return std::make_unique<SolvePlan>(budget);
}

}  // namespace detail

const MatrixOperation& solve_operation() {
  static const auto operation = std::make_shared<detail::SolveOperation>();
  return *operation;
}

}  // namespace tilewright
