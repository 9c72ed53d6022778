#include "kernels/matrix_workload.hpp"

#include <algorithm>

#include "kernels/routine.hpp"
#include "kernels/streaming/link.hpp"

namespace tilewright {

MatrixWorkload::MatrixWorkload(const MatrixOperation& operation, Problem problem, Device& device)
    : operation_(operation),
      problem_(std::move(problem)),
      device_(device),
      element_bytes_(operation.bytes_of(problem_.dtype)),
      operands_(operation.operands(problem_.shape)),
      a_(operands_.a, element_bytes_, problem_.data, device),
      b_(operands_.b, element_bytes_, problem_.data, device),
      c_(operands_.c, element_bytes_, problem_.data, device) {
  operands_ = {a_.matrix(), b_.matrix(), c_.matrix()};
}

Job MatrixWorkload::job(const Config& config) {
  const auto routine = std::make_shared<Routine>(operation_, problem_, config, device_);
  return [this, routine](Stream& stream) {
    routine->run(operands_, stream);
    if (problem_.streamed()) bottleneck_ = to_string(routine->loads().bottleneck());
  };
}

double MatrixWorkload::predict_ms(const Config& config) {
  return 1e3 * Routine(operation_, problem_, config, device_).predict_seconds(operands_);
}

Timeline MatrixWorkload::trace(const Config& config) {
  return Routine(operation_, problem_, config, device_).trace(operands_);
}

Job MatrixWorkload::link() const {
  const Index down = elements(operands_.c);
  const Index inputs = elements(operands_.a) + elements(operands_.b);
  const Index up = inputs > 0 ? inputs : down;  // In place, the output is the input.
  return link_job(device_, up * element_bytes_, down * element_bytes_);
}

std::optional<std::string> MatrixWorkload::run_guarded(const Job& job, Stream& stream) {
  job(stream);
  stream.synchronize();
  std::optional<std::string> fault;
  for (GuardedMatrix* matrix : {&a_, &b_, &c_}) {
    if (matrix->guards_intact()) continue;
    matrix->poison();  // Or the next configuration would get the blame too.
    fault = "it wrote outside its output";
  }
  return fault;
}

}  // namespace tilewright
