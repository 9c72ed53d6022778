#include "cli/problem_flags.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "io/shape_list.hpp"
#include "kernels/map/detail/operation.hpp"
#include "kernels/operations.hpp"
#include "kernels/permute/detail/layout.hpp"
#include "kernels/solve/detail/operation.hpp"
#include "kernels/solve/lu/files.hpp"
#include "tilewright/error.hpp"
#include "user/program/operation.hpp"
#include "user/t1/operation.hpp"

namespace tilewright {
namespace {

template <class T>
T only(const std::vector<T>& all) {
  if (all.size() == 1) return all.front();
  throw InputError(
      "only `tune` takes several problems: give one --shape, --dtype and --memory-limit");
}

}  // namespace

void FunctionFlags::add_to(Command& command) {
  command.add(
      {{"--function", &file, "For map: your CUDA file. Default: a 12-byte struct to a float"},
       arguments_option(arguments),
       {"--sample", &sample, "For map: a .npy file with typical input. Default: random floats"}});
}

std::unique_ptr<MatrixOperation> FunctionFlags::load(int capability) const {
  CheckedFunction function =
      file ? check_function(read_function(*file), capability) : built_in_function();
  MapInputs inputs = {parse_arguments(arguments), sample ? read_sample(function, *sample) : ""};
  function.scalars(inputs.arguments);  // It throws if they do not suit the function.
  return std::make_unique<MapOperation>(std::move(function), std::move(inputs));
}

void ProblemFlags::add_to(Command& command) {
  command.add(
      {{"op", &op,
        "transpose, transpose-inplace, permute, gemm, map, solve, a CUDA program's source or "
        "folder, or a T1 file for your own kernel"},
       {"--shape", &shapes,
        "ROWSxCOLS, MxNxK for gemm, N for map, the number of right-hand sides for solve, or a T1 "
        "file's ProblemSize. One number gives a square. `tune` also takes lists and ranges: "
        "512x64,1024..8192"},
       {"--axes", &axes,
        "For permute: the input's axis for each of the output's, such as 2,0,1. Default: reversed"},
       {"--dtype", &dtypes,
        "u8, f16, bf16, f32 (the default), f32split, f64 or c128. `tune` takes a list"},
       {"--data", &data, "Where the matrices are: device, pinned or pageable"},
       {"--memory-limit", &limits,
        "Device memory that a call may use, such as 256MiB. Without "
        "--data, it means pinned data"}});
  function.add_to(command);
  matrix.add_to(command);
  program.add_to(command);
}

Option ProblemFlags::unchecked_option() {
  return {"--unchecked", &unchecked, "For a T1 file: compare no output, and mark the result so"};
}

bool ProblemFlags::describes_data() const {
  return !shapes.empty() || !axes.empty() || !dtypes.empty() || data || !limits.empty() ||
         function.given() || matrix.given() || unchecked;
}

bool ProblemFlags::names_t1_file() const {
  return op && T1File::is_named_by(*op) && !names_program();
}

program::Spec ProblemFlags::program_spec() const {
  if (describes_data()) {
    throw InputError(
        "a program makes its own data: leave out --shape, --dtype and the like, and put its "
        "arguments after --");
  }
  return program.spec(op.value());
}

std::vector<Shape> ProblemFlags::shape_list(std::size_t sides) const {
  if (shapes.empty()) return {{}};
  return parse_shapes(fmt::format("{}", fmt::join(shapes, ";")), sides);
}

std::vector<int> ProblemFlags::axis_list() const {
  return axes.empty() ? std::vector<int>() : parse_axes(fmt::format("{}", fmt::join(axes, ",")));
}

std::optional<Shape> ProblemFlags::as_matrix(const Shape& shape) const {
  if (op != permute_operation().name()) return std::nullopt;
  return transposed_matrix(permute_operation().complete({.shape = shape, .axes = axis_list()}, {}));
}

std::vector<ProblemFlags> ProblemFlags::by_operation() const {
  const bool permutes = op == permute_operation().name();
  if ((!names_t1_file() && !permutes) || shapes.empty()) return {*this};
  std::vector<ProblemFlags> all;
  for (const Shape& shape :
       shape_list(permutes ? axis_list().size() : T1File(*op).problem_size().size())) {
    all.emplace_back(*this).shapes = {format_shape(shape)};
    all.back().own_operation_.reset();
  }
  return all;
}

const UserKernel* ProblemFlags::user_kernel() const {
  if (!names_t1_file()) return nullptr;
  if (!own_operation_) {
    T1File file(*op);
    if (unchecked) file.set_unchecked();
    const Shape size = only(shape_list(file.problem_size().size()));
    own_operation_ = std::make_shared<UserKernel>(std::move(file), size);
  }
  return dynamic_cast<const UserKernel*>(own_operation_.get());
}

const Operation& ProblemFlags::operation(const DeviceInfo& device) const {
  if (!op)
    throw InputError(
        "no operation was named: add transpose, transpose-inplace, permute, gemm, map, solve, a "
        "T1 file or a program");
  if (names_program()) {
    if (own_operation_) return *own_operation_;
    program::Spec spec = program_spec();
    if (spec.has_own_build() && spec.build.empty() && spec.run.empty()) {
      throw InputError(fmt::format(
          "{} is a folder: say how to build and run it, as in --build 'make app' --run './app'",
          *op));
    }
    return *(own_operation_ = std::make_shared<UserProgram>(std::move(spec)));
  }
  if (!program.more_sources.empty())
    throw InputError(
        fmt::format("'{}' was not expected after {}: see --help", program.more_sources[0], *op));
  if (program.given()) {
    throw InputError(
        "--kernel, --where, --check, --output-type, --nvcc-flags and arguments after -- are for a "
        "CUDA program alone: leave them out");
  }
  if (function.given() && *op != map_operation().name())
    throw InputError("--function, --arg and --sample are for map alone: leave them out");
  if (matrix.given() && *op != solve_operation().name())
    throw InputError("--matrix and the flags for factors are for solve alone: leave them out");
  if (!axes.empty() && *op != permute_operation().name())
    throw InputError("--axes is for permute alone: leave it out");
  if (unchecked && !names_t1_file())
    throw InputError("--unchecked is for a T1 file alone: leave it out");
  if (*op == permute_operation().name() &&
      std::ranges::all_of(shape_list(axis_list().size()),
                          [&](const Shape& shape) { return as_matrix(shape).has_value(); }))
    return transpose_operation();
  if (matrix.given() && !own_operation_) {
    sparse::System system = matrix.read();
    own_operation_ = std::make_shared<detail::SolveOperation>(std::move(system.lu), system.label);
  }
  if (matrix.given() || user_kernel() != nullptr) return *own_operation_;
  if (!function.given()) return find_matrix_operation(*op);
  if (!own_operation_) own_operation_ = function.load(device.capability);
  return *own_operation_;
}

std::vector<std::string> ProblemFlags::worker_words() const {
  if (names_program()) return dynamic_cast<const UserProgram&>(operation({})).worker_words();
  if (const UserKernel* const kernel = user_kernel()) {
    std::vector<std::string> words = {"--shape=" + format_shape(kernel->problem().shape),
                                      std::filesystem::absolute(*op)};
    if (unchecked) words.emplace_back("--unchecked");
    return words;
  }
  if (!function.given() && !matrix.given()) return {};
  std::vector<std::string> words = matrix.words();
  words.insert(words.begin(), op.value_or(""));
  if (function.file) words.push_back("--function=" + *function.file);
  if (function.sample) words.push_back("--sample=" + *function.sample);
  for (const std::string& argument : function.arguments) words.push_back("--arg=" + argument);
  return words;
}

std::vector<Problem> ProblemFlags::problems(const DeviceInfo& device,
                                            const Selection& selection) const {
  const Operation& own = operation(device);
  Problem asked = {.op = own.name()};
  if (names_program()) return {own.complete(asked, device)};
  if (&own == &permute_operation()) asked.axes = axis_list();
  // A solve takes its other dimensions from its matrix, so 1,64,4096 means three problems.
  const std::size_t sides = op == solve_operation().name() ? 1
                            : op == permute_operation().name()
                                ? axis_list().size()
                                : own.complete(asked, device).shape.size();
  if (!limits.empty() || selection.values.contains("streams")) asked.data = Place::pinned;
  if (data) asked.data = parse_place(*data);

  std::vector<std::optional<std::size_t>> sizes;
  for (const std::string& limit : items(limits)) sizes.emplace_back(parse_bytes(limit));
  if (sizes.empty()) sizes.emplace_back();
  // A default shape follows the limit, and all limits must share one to be compared.
  asked.memory_limit = std::ranges::max(sizes);

  std::vector<Problem> all;
  for (const std::string& dtype : dtypes.empty() ? std::vector<std::string>(1) : items(dtypes)) {
    for (const Shape& shape : shape_list(sides)) {
      asked.dtype = dtype;
      asked.shape = &own == &transpose_operation() && !shape.empty()
                        ? as_matrix(shape).value_or(shape)
                        : shape;
      Problem problem = own.complete(asked, device);
      for (const std::optional<std::size_t>& size : sizes) {
        problem.memory_limit = size;
        if (std::ranges::count(all, problem) == 0) all.push_back(problem);
      }
    }
  }
  return all;
}

Problem ProblemFlags::only_problem(const DeviceInfo& device, const Selection& selection) const {
  return only(problems(device, selection));
}

}  // namespace tilewright
