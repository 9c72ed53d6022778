#include "kernels/detail/matrix_workload.hpp"

#include "runtime/executable.hpp"
#include "runtime/streaming/pcie_ceiling.hpp"

namespace tilewright {

MatrixWorkload::MatrixWorkload(const MatrixOperation& operation, Problem problem, Device& device)
    : operation_(operation),
      problem_(std::move(problem)),
      device_(device),
      element_bytes_(operation.bytes_of(problem_.dtype)),
      arguments_(operation.arguments(problem_)) {
  for (ArrayArgument& argument : arguments_) {
    argument.set_matrix(
        matrices_
            .emplace_back(argument, argument.type.bytes, problem_.data, device, matrices_.size())
            .matrix());
  }
}

MatrixWorkload::Checksums MatrixWorkload::input_checksums() {
  Checksums sums;
  for (int i = 0; i < arguments_.size(); ++i) {
    if (!arguments_[i].is_written()) sums.push_back(matrices_[i].checksum());
  }
  return sums;
}

Job MatrixWorkload::job(const Config& config) {
  const auto executable = std::make_shared<Executable>(operation_, problem_, config, device_);
  return [this, executable](Stream& stream) {
    executable->run(arguments_, stream);
    ++runs_;
    if (problem_.streamed()) bottleneck_ = to_string(executable->streamer().loads().bottleneck());
  };
}

double MatrixWorkload::predict_ms(const Config& config) {
  if (in_place()) inputs_.reset();  // Part of a run leaves it half done.
  return 1e3 *
         Executable(operation_, problem_, config, device_).streamer().predict_seconds(arguments_);
}

Timeline MatrixWorkload::trace(const Config& config) {
  if (in_place()) inputs_.reset();
  return Executable(operation_, problem_, config, device_).streamer().trace(arguments_);
}

Job MatrixWorkload::pcie_ceiling() const {
  std::size_t up = 0;
  std::size_t down = 0;
  for (const ArrayArgument& argument : arguments_) {
    if (argument.use != Use::write) up += argument.bytes();
    if (argument.is_written()) down += argument.bytes();
  }
  return pcie_job(device_, up, down);
}

void MatrixWorkload::renew_inputs() {
  write_inputs();
  inputs_ = input_checksums();

  runs_ = 0;
}

void MatrixWorkload::use_inputs(InputSet inputs) {
  if (inputs == InputSet::timed) return;
  seed_ += 4;
  inputs_.reset();
}

std::optional<std::string> MatrixWorkload::check(const Job& job, Stream& stream) {
  // A library that the benchmark compares with runs unchecked, and may have changed the inputs.
  if (!inputs_ || in_place() || inputs_ != input_checksums()) renew_inputs();
  return run_checked(job, stream);
}

std::optional<std::string> MatrixWorkload::run_checked(const Job& job, Stream& stream) {
  clear_output();
  job(stream);
  stream.synchronize();
  runs_ = 1;  // A job from elsewhere does not count its own runs.
  return check_output();
}

void MatrixWorkload::clear_output() {
  if (!inputs_) renew_inputs();
  if (!in_place()) write_output();
}

std::optional<std::string> MatrixWorkload::check_output() {
  const Checksums inputs = input_checksums();
  const bool inputs_intact = inputs_ == inputs;
  // A square in place is back where it was after two runs.
  const bool is_square = arguments_.output().rows == arguments_.output().cols;
  const std::tuple output(seed_, inputs, out().checksum(),
                          !in_place() ? 0
                          : is_square ? runs_ % 2
                                      : runs_);
  if (inputs_intact && right_outputs_.contains(output)) return std::nullopt;

  std::optional<std::string> fault;
  if (!inputs_intact) fault = "it changed its input";
  for (GuardedMatrix& matrix : matrices_) {
    if (matrix.guards_intact()) continue;
    matrix.poison();  // Or the next configuration would get the blame too.
    fault = "it wrote outside its output";
  }
  if (!fault) fault = judge_output();
  if (fault) {
    inputs_.reset();
  } else {
    right_outputs_.insert(output);
  }
  return fault;
}

}  // namespace tilewright
