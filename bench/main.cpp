#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <deque>
#include <ranges>

#include "bench/cases.hpp"
#include "bench/commit.hpp"
#include "bench/permutations.hpp"
#include "bench/random_shapes.hpp"
#include "bench/runner.hpp"
#include "bench/streamed_kernels.hpp"
#include "kernels/operations.hpp"
#include "kernels/solve/detail/operation.hpp"
#include "kernels/solve/lu/files.hpp"
#include "runtime/store/lookup.hpp"
#include "tilewright/error.hpp"
#include "user/t1/operation.hpp"

namespace tilewright {
namespace {

struct Flags {
  std::vector<std::string> cases;
  std::vector<std::string> t1_files;
  std::string device;
  std::string configs;
  std::string winners;
  std::string matrix;
  std::string transposes_seed;
  std::string gemms_seed;
  std::string permutations;
  std::string permutes_seed;
  std::string data;
  std::string memory_limit;
  std::string streams;
  std::string min_time = "0.5";
  std::vector<std::string> rest;  ///< Google Benchmark's own.

  bool has_standard_cases() const {
    return winners.empty() && t1_files.empty() && transposes_seed.empty() && gemms_seed.empty() &&
           permutations.empty() && permutes_seed.empty();
  }
};

/// Returns nothing if the user only asked for help.
std::optional<Flags> parse(int argc, char** argv) {
  Flags flags;
  CLI::App app("Times every variant, the library call and NVIDIA's libraries.", "tilewright-bench");
  app.add_option("--case", flags.cases,
                 "Add a case: op/dtype/shape/place, such as transpose/u8/999x5000/pinned@1MiB")
      ->allow_extra_args(false);
  app.add_option("t1", flags.t1_files,
                 "T1 files, whose kernels are timed in place of the standard cases");
  app.add_option("--data", flags.data,
                 "Where the arrays of T1 files are: device, pinned or pageable");
  app.add_option("--memory-limit", flags.memory_limit,
                 "For T1 files on host data. Without --data, it means pinned data");
  app.add_option("--streams", flags.streams, "For those too: adds a row on this many streams");
  app.add_option("--matrix", flags.matrix,
                 "A Matrix Market file for the cases of solve. Default: a generated network");
  app.add_option("--device", flags.device, "A GPU's number, or cpu for the host's ladder");
  app.add_option("--configs", flags.configs, "A best.json to look in beside your store");
  app.add_option("--winners", flags.winners,
                 "A best.json whose built-in problems replace the standard cases")
      ->excludes("--configs");
  app.add_option(
         "--random-transposes", flags.transposes_seed,
         "A seed for 30 shapes, which replace the standard cases and are timed beside a copy")
      ->excludes("--winners");
  app.add_option("--random-gemms", flags.gemms_seed,
                 "The same for 20 to 50 GEMMs of each type, which are timed beside cuBLAS")
      ->excludes("--winners");
  app.add_option("--random-permutes", flags.permutes_seed,
                 "A seed for 30 permutations of 3 to 6 axes, which are timed beside a copy")
      ->excludes("--winners");
  app.add_option("--permutations", flags.permutations,
                 "The same for a table of your own, with the columns shape, axes and dtype. "
                 "Without a dtype, they are f32")
      ->excludes("--winners");
  app.add_option("--benchmark_min_time", flags.min_time, "Wall time to sample each row for");
  app.allow_extras();
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success&) {
    fmt::print("{}\nGoogle Benchmark's flags:\n", app.help());
    benchmark::PrintDefaultHelp();
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{}: see --help", error.what()));
  }
  for (const std::string& text : flags.cases) {
    if (text.ends_with(".json")) flags.t1_files.push_back(text);
  }
  std::erase_if(flags.cases, [](const std::string& text) { return text.ends_with(".json"); });
  if (!flags.winners.empty()) flags.configs = flags.winners;
  flags.rest = app.remaining();
  // Google Benchmark writes this name into its JSON, which people share, so it has no path.
  flags.rest.insert(flags.rest.begin(), app.get_name());
  return flags;
}

std::shared_ptr<const detail::SolveOperation> solve_of(const Flags& flags) {
  if (flags.matrix.empty()) return std::make_shared<detail::SolveOperation>();
  sparse::System system = sparse::read_system({flags.matrix});
  return std::make_shared<detail::SolveOperation>(std::move(system.lu), system.label);
}

std::vector<Problem> all_cases(const Flags& flags, const detail::SolveOperation& system,
                               const DeviceInfo& device) {
  std::vector<Problem> cases;
  if (!flags.winners.empty()) {
    cases = cases_of(load_store(flags.winners), system, device);
  } else if (flags.has_standard_cases()) {
    cases = standard_cases();
    for (const Index count : {1, 64, 4096})
      cases.push_back(system.complete({.op = system.name(), .shape = {count}}, device));
  }
  for (std::string text : flags.cases) {
    if (ExampleCases::is_one(text)) continue;
    const std::size_t label = text.find("/" + system.label() + "x");
    if (text.starts_with("solve/") && label != std::string::npos)
      text.erase(label + 1, system.label().size() + 1);
    const Problem typed = parse_problem(text);
    const Problem problem = operation_of(typed, system).complete(typed, device);
    if (std::ranges::count(cases, problem) == 0) cases.push_back(problem);
  }
  return cases;
}

/// Where the flags put the arrays of T1 files.
Problem placement_of(const Flags& flags) {
  Problem problem;
  if (!flags.memory_limit.empty()) problem.memory_limit = parse_bytes(flags.memory_limit);
  if (problem.memory_limit || !flags.streams.empty()) problem.data = Place::pinned;
  if (!flags.data.empty()) problem.data = parse_place(flags.data);
  if (flags.t1_files.empty() && (problem.streamed() || problem.memory_limit))
    throw InputError("--data, --memory-limit and --streams are for T1 files: a --case has its own");
  return problem;
}

void register_rows(BenchmarkRunner& runner, const Operation& operation, const Problem& problem,
                   const std::vector<Row>& rows, std::string name = "") {
  if (name.empty()) name = case_name(operation, problem);
  if (name != to_string(problem)) benchmark::AddCustomContext(name, to_string(problem));
  for (const Row& row : rows) {
    const auto run = [&runner, &operation, problem, row](benchmark::State& state) {
      runner.run(state, operation, problem, row);
    };
    benchmark::RegisterBenchmark((name + "/" + row.name).c_str(), run)
        ->UseManualTime()
        ->Iterations(1)
        ->Unit(benchmark::kMillisecond);
  }
}

int run(int argc, char** argv) {
  std::optional<Flags> flags = parse(argc, argv);
  if (!flags) return 0;
  std::vector<char*> arguments;
  for (std::string& argument : flags->rest) arguments.push_back(argument.data());
  auto count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data());
  if (count > 1) throw InputError(fmt::format("'{}' is not a flag: see --help", arguments[1]));

  const int asked = parse_device(flags->device);
  const DeviceInfo device = describe_device(asked);
  load_stores(flags->configs, device);  // A damaged file is bad input, not a row to skip.
  // Google Benchmark also takes a count, such as "1x". That gets the fewest samples.
  const bool fewest =
      flags->min_time.ends_with('x') || flags->min_time == "0" || flags->min_time == "0s";
  std::deque<UserKernel> kernels;
  for (const std::string& path : flags->t1_files)
    kernels.emplace_back(T1File(path)).require_runnable(assumed_gpu());
  const auto system = solve_of(*flags);
  BenchmarkRunner runner(device, flags->configs, fewest ? 0 : parse_seconds(flags->min_time));

  // Without a GPU, the GPU's rows are still listed, and are reported as skipped.
  const DeviceInfo ladder = asked == cpu_device || device.is_gpu() ? device : assumed_gpu();
  for (const Problem& problem : all_cases(*flags, *system, device)) {
    const MatrixOperation& operation = operation_of(problem, *system);
    register_rows(runner, operation, problem, rows_of(operation, problem, ladder));
  }
  std::vector<Problem> random_cases;
  if (!flags->transposes_seed.empty())
    random_cases = random_transposes(parse_integer(flags->transposes_seed));
  if (!flags->gemms_seed.empty()) {
    std::ranges::copy(random_gemms(parse_integer(flags->gemms_seed)),
                      std::back_inserter(random_cases));
  }
  // Each group gets a mean of its own.
  std::vector<std::vector<Problem>> groups = {random_cases};
  if (!flags->permutations.empty()) groups.push_back(read_permutations(flags->permutations));
  if (!flags->permutes_seed.empty())
    groups.push_back(random_permutes(parse_integer(flags->permutes_seed)));
  for (const Problem& problem : std::views::join(groups)) {
    register_rows(runner, find_matrix_operation(problem.op), problem,
                  rows_beside_a_peer(problem, ladder.is_gpu()));
  }
  ExampleCases examples;
  for (const std::string& text :
       flags->has_standard_cases() ? ExampleCases::standard() : std::vector<std::string>())
    examples.add(text);
  for (const std::string& text : flags->cases) {
    if (ExampleCases::is_one(text)) examples.add(text);
  }
  for (const auto& [name, kernel, problem] : examples.all())
    register_rows(runner, kernel, problem,
                  problem.streamed() ? rows_of_streamed_kernel() : rows_of_user_kernel(), name);
  const Problem placed = placement_of(*flags);
  const auto streams =
      flags->streams.empty() ? std::nullopt : std::optional(parse_integer(flags->streams));
  for (const UserKernel& kernel : kernels) {
    register_rows(runner, kernel, kernel.complete(placed, device),
                  placed.streamed() ? rows_of_streamed_kernel(streams) : rows_of_user_kernel());
  }
  benchmark::AddCustomContext("commit", built_commit());
  benchmark::AddCustomContext("device", device.name);
  benchmark::AddCustomContext("toolchain", device.toolchain());
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  for (const std::vector<Problem>& group : groups) print_speed_ratios(runner, group);
  return runner.failed() ? 1 : 0;
}

}  // namespace
}  // namespace tilewright

int main(int argc, char** argv) {
  try {
    return tilewright::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tilewright-bench: %s\n", error.what());
    return dynamic_cast<const tilewright::InputError*>(&error) != nullptr ? 2 : 1;
  }
}
