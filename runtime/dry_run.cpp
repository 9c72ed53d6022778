// A dry run assembles a configuration's kernels as an Executable does, but only hashes each launch.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <limits>

#include "io/hash.hpp"
#include "runtime/core/matrix_operation.hpp"

namespace tilewright {
namespace {

/// Raise it when the pipeline changes how fast the same plan runs, so that results on host data are
/// measured again.
constexpr const char* streaming_revision = "4";

/// A geometry may depend on the number of SMs. Any fixed number shows whether it has changed.
constexpr int nominal_processors = 132;

class HashingStream final : public Stream {
 public:
  explicit HashingStream(Hash& hash) : hash_(hash) {}

  void copy(const Copy& copy) override {
    hash_.add(fmt::format("{}x{}", copy.rows, copy.row_bytes));
  }
  void fill(void* /*device_memory*/, unsigned char /*byte*/, std::size_t bytes) override {
    hash_.add(std::to_string(bytes));
  }
  void call(std::function<void()> /*task*/) override {}
  void record(Event& /*event*/) override {}
  void wait(const Event& /*event*/) override {}
  void synchronize() override {}
  CUstream_st* handle() const override { return nullptr; }

 private:
  Hash& hash_;
};

}  // namespace

DryRun MatrixOperation::dry_run(const Problem& problem, const Config& config) const {
  const Variant& own = variant(config.variant);
  DryRun run;
  if (own.kernel.empty()) run.host_code = source_hash(config);
  const int bytes = bytes_of(problem.dtype);
  const std::size_t limit = problem.memory_limit.value_or(std::numeric_limits<std::size_t>::max());

  Hash launches;
  Arguments shapes = arguments(problem);
  if (problem.streamed()) {
    const std::unique_ptr<Plan> steps = plan(problem, config);
    shapes = steps->tile_shapes();
    launches.add(fmt::format("{} {} {} {}", streaming_revision, steps->streams(),
                             fmt::join(steps->slot_bytes(), ","), steps->traffic(false).bytes()));
  }
  if (!own.is_vendor_library()) {
    const auto note = [&](const Variant& step, const Config& values) -> Launch {
      if (step.on_gpu()) run.kernels.push_back(source(step, values, problem));
      return [&launches, geometry_of = step.geometry, values, bytes](const KernelParams& launched,
                                                                     Stream&) {
        const Geometry geometry =
            geometry_of == nullptr ? Geometry() : geometry_of(values, launched, bytes);
        launches.add(
            fmt::format("{} {} {}", geometry.blocks, geometry.threads, geometry.shared_bytes));
      };
    };
    // Nothing is read or written, so one aligned address stands for all memory.
    void* const somewhere = std::bit_cast<void*>(std::uintptr_t{1} << 40);
    for (ArrayArgument& argument : shapes) argument.data = somewhere;
    const ScratchNeed scratch = own.scratch_for(config, bind(shapes), bytes);
    shapes.scratch =
        row_of_bytes(somewhere, problem.streamed() ? scratch.least : scratch.within(limit));
    HashingStream stream(launches);
    assemble({config,
              bind(shapes),
              problem.dtype,
              {.processors = nominal_processors},
              note,
              problem.streamed()},
             row_of_bytes(somewhere, table(config).size()))(bind(shapes), stream);
  }
  if (has_data_for(problem)) run.launches = launches.hex();
  return run;
}

}  // namespace tilewright
