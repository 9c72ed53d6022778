#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "cli/explanation.hpp"
#include "cli/flags.hpp"
#include "cli/matrix_flags.hpp"
#include "device/arena.hpp"
#include "io/files.hpp"
#include "io/stopwatch.hpp"
#include "kernels/solve/detail/operation.hpp"
#include "kernels/solve/lu/files.hpp"
#include "kernels/solve/lu/forward_error.hpp"
#include "runtime/store/lookup.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

using sparse::DenseVectors;

struct SolveFlags {
  CommonFlags common;
  MatrixFlags system;
  std::array<Text, 3> files;  ///< A, B and X, or only B and X if the factors are given.
  Text memory_limit;
  Text configs;
  bool dry_run = false;
  bool allow_inaccurate = false;
};

/// One run of the command, and what it prints as a table and as JSON.
class FileSolve {
 public:
  FileSolve(const SolveFlags& flags, sparse::System system, const std::string& b_path)
      : device_(flags.common.choose_device()),
        options_{device_.index, flags.memory_limit ? parse_bytes(*flags.memory_limit) : 0,
                 flags.configs.value_or("")},
        factoring_seconds_(system.factoring_seconds),
        operation_(std::make_shared<detail::SolveOperation>(std::move(system.lu), system.label,
                                                            std::move(system.matrix))),
        b_(sparse::read_vectors(b_path, operation_->lu().size())) {
    const Index nonzeros = operation_->lu().nonzeros();
    rows_ = {{"device", flags.common.device_line(device_)},
             {"system", fmt::format("{} rows, {} nonzeros in the factors, {} right-hand side{}",
                                    b_.rows, nonzeros, b_.count, b_.count == 1 ? "" : "s")}};
    json_ = {{"device", device_.name},       {"rows", b_.rows}, {"nonzeros", nonzeros},
             {"right_hand_sides", b_.count}, {"peak_bytes", 0}, {"seconds", 0}};
  }

  void explain() {
    if (b_.values.empty()) return;
    const Room room = {device_, free_bytes_of(device_)};
    // As in the library call, the CPU streams its data only under a memory limit.
    const bool limited = options_.memory_limit != 0;
    Problem problem = operation_->complete(
        {"solve", "", {b_.count}, device_.is_gpu() || limited ? Place::pageable : Place::device},
        device_);
    if (limited) problem.memory_limit = options_.memory_limit;
    const std::size_t limit = default_memory_limit(room.free_bytes);
    const Config config =
        look_up(load_stores(options_.configs, device_), *operation_, problem, device_, limit)
            .config;
    const Explanation plan =
        tilewright::explain(*operation_, problem.limited_by_default(limit), config);
    std::ranges::copy(rows_of(plan, room), std::back_inserter(rows_));
    json_.update(json_of(plan, room));
  }

  void run(const std::string& x_path, bool allow_inaccurate) {
    DenseVectors x = b_;
    const Index rows = b_.by_vector ? b_.count : b_.rows;
    const Index cols = b_.by_vector ? b_.rows : b_.count;
    Context context(options_);
    const Stopwatch wall;
    const Run done = solve(context, operation_->factors(), {b_.values.data(), rows, cols},
                           {x.values.data(), rows, cols}, {.transposed = b_.by_vector});
    const double set_up = wall.seconds() - done.seconds;

    const double bound = sparse::ForwardError(operation_->lu(), operation_->matrix())
                             .after_refining(b_.matrix(), x.matrix());
    const double error = backward_error(operation_->lu(), operation_->matrix(), b_, x);
    if (std::isinf(error)) {
      throw InputError(fmt::format(
          "the solve leaves the range of a double, so {} is not written: scale the system",
          x_path));
    }
    if (error >= sparse::most_backward_error) {
      throw Error(
          fmt::format("the backward error is {:.2g}, not under {}, so {} is not written: "
                      "scale the rows and columns to like sizes",
                      error, sparse::most_backward_error, x_path));
    }
    if (bound >= sparse::most_forward_error && !allow_inaccurate) {
      throw InputError(fmt::format(
          "the system is ill-conditioned: the bound on the forward error is {:.2g}, "
          "not under {}, so {} is not written: reformulate the system, or add --allow-inaccurate",
          bound, sparse::most_forward_error, x_path));
    }
    sparse::write_vectors(x_path, x);

    if (!done.variant.empty()) rows_.push_back(config_row(done));
    rows_.insert(rows_.end(),
                 {{"analysis", fmt::format("{} to factor, {} to lay out and load",
                                           format_milliseconds(1e3 * factoring_seconds_),
                                           format_milliseconds(1e3 * set_up))},
                  {"time", format_milliseconds(1e3 * done.seconds)},
                  {"backward error", fmt::format("{:.2g}", error)},
                  {"forward error", fmt::format("at most {:.2g}", bound)},
                  {"peak memory", format_bytes(done.peak_bytes)},
                  {"wrote", x_path}});
    json_.update({{"variant", done.variant},
                  {"match", to_string(done.match)},
                  {"stale", done.stale},
                  {"analysis_seconds", factoring_seconds_ + set_up},
                  {"seconds", done.seconds},
                  {"backward_error", error},
                  {"forward_error", bound},
                  {"peak_bytes", done.peak_bytes}});
  }

  void print(bool as_json) const {
    as_json ? fmt::print("{}", indented(json_)) : print_table(rows_);
  }

 private:
  DeviceInfo device_;
  ContextOptions options_;
  double factoring_seconds_;
  std::shared_ptr<const detail::SolveOperation> operation_;
  DenseVectors b_;
  std::vector<Row> rows_;
  Json json_;
};

void solve_files(const SolveFlags& flags) {
  MatrixFlags system = flags.system;
  const auto count =
      std::ranges::count_if(flags.files, [](const Text& file) { return file.has_value(); });
  if (count != (system.has_factors() ? 2 : 3))
    throw InputError("solve takes three files, A.mtx B X, or else the factors' flags and B X");
  if (!system.has_factors()) system.matrix = flags.files.front();
  const std::string& x_path = flags.files[count - 1].value();
  const std::string& b_path = flags.files[count - 2].value();
  sparse::require_vectors_name(x_path);
  for (const Text& input :
       {system.matrix, system.table, system.lower, system.upper, Text(b_path)}) {
    std::error_code missing;
    if (input && std::filesystem::equivalent(*input, x_path, missing))
      throw InputError(fmt::format("{} is an input too: give X a name of its own", x_path));
  }
  require_replaceable(x_path);

  FileSolve job(flags, system.read(), b_path);
  flags.dry_run ? job.explain() : job.run(x_path, flags.allow_inaccurate);
  job.print(flags.common.json);
}

}  // namespace

Command solve_command() {
  const auto flags = std::make_shared<SolveFlags>();
  Command command = {
      "solve",
      "Solve A X = B for a sparse matrix, or with its factors",
      {{"a", &flags->files[0], "A Matrix Market file. Leave it out if you give the factors"},
       {"b", &flags->files[1], "The right-hand sides, as the columns of a .mtx or .npy file"},
       {"x", &flags->files[2], "Where the solutions go: a .mtx or .npy file"},
       {"--memory-limit", &flags->memory_limit,
        "Device memory to use, factors included. Default: 80% of what is free"},
       configs_option(flags->configs),
       {"--allow-inaccurate", &flags->allow_inaccurate,
        "Write X even if its forward error may be 0.1 or more"},
       {"--dry-run", &flags->dry_run, "Only factor the matrix, and show the plan"}},
      [flags] { solve_files(*flags); }};
  command.add(flags->system.factor_options());
  flags->common.add_to(command);
  return command;
}

}  // namespace tilewright
