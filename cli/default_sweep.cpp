#include "cli/default_sweep.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "device/arena.hpp"
#include "kernels/operations.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

// What one run may take at the ceiling's speed. A sweep has some hundred configurations, each run
// a few times, and the worst of them are twenty times slower than the ceiling.
constexpr double pcie_seconds = 0.04;
constexpr double gemm_seconds = 0.015;

Problem square(const MatrixOperation& operation, const std::string& dtype, Index side,
               const DeviceInfo& device) {
  return operation.complete({.op = operation.name(), .dtype = dtype, .shape = {side}}, device);
}

Problem streamed(Problem problem, std::size_t limit) {
  problem.data = Place::pinned;
  problem.memory_limit = limit;
  return problem;
}

/// On the CPU, the checker and the PCIe ceiling's buffers use the same memory.
std::size_t device_room(const Machine& machine) {
  return default_memory_limit(machine.free_device_bytes) / (machine.device.is_gpu() ? 1 : 2);
}

Problem resident_transpose(const MatrixOperation& operation, const std::string& dtype,
                           const Machine& machine) {
  const Problem usual =
      operation.complete({.op = operation.name(), .dtype = dtype}, machine.device);
  Index side = usual.shape[0];
  while (side > 256 && 2.0 * side * side * element_bytes(dtype) > device_room(machine)) side /= 2;
  return square(operation, dtype, side, machine.device);
}

Problem resident_gemm(const std::string& dtype, double flops, const Machine& machine) {
  Index side = 4096;
  while (side > 256 && (2.0 * side * side * side / flops > gemm_seconds ||
                        3.0 * side * side * element_bytes(dtype) > device_room(machine))) {
    side /= 2;
  }
  return square(gemm_operation(), dtype, side, machine.device);
}

/// One matrix of four times the highest limit, so that the limits can be compared.
void add_streamed_transposes(std::vector<Problem>& problems, const Machine& machine) {
  std::size_t highest = machine.device.is_gpu() ? 64 * mib : 16 * mib;
  // The matrix, its transpose and the PCIe ceiling's two buffers are each four times the limit.
  while (highest > 4 * mib &&
         (8.0 * highest / machine.pcie_bytes > pcie_seconds ||
          32 * highest > machine.free_host_bytes || highest > device_room(machine))) {
    highest /= 4;
  }
  const auto side = static_cast<Index>(std::sqrt(highest));
  const auto middle = static_cast<std::size_t>(std::sqrt(highest / mib)) * mib;
  for (const std::size_t limit : {mib, middle, highest}) {
    problems.push_back(streamed(square(transpose_operation(), "f32", side, machine.device), limit));
  }
  problems.push_back(
      streamed(square(transpose_inplace_operation(), "f32", side, machine.device), middle));
}

void add_streamed_gemms(std::vector<Problem>& problems, const Machine& machine) {
  const Index side =
      std::max<Index>(768, resident_gemm("f32", machine.f32_flops, machine).shape[0]);
  const Problem problem = square(gemm_operation(), "f32", side, machine.device);
  const std::size_t highest =
      std::bit_floor(static_cast<std::size_t>(gemm_operation().work(problem).bytes / 4));
  for (const std::size_t limit : {highest / 16, highest / 4, highest}) {
    if (limit >= mib) problems.push_back(streamed(problem, limit));
  }
}

}  // namespace

Machine survey(const DeviceInfo& device, const WorkerOptions& options) {
  Worker worker(options, device);
  const auto rate = [&](const MatrixOperation& operation, const Problem& problem,
                        double Work::*unit) {
    const double time_ms = worker.require({Action::ceiling_ms, problem}).ceiling.value().time_ms;
    if (time_ms == 0) throw OutOfMemory(device.name + " is too full for a sweep: free some memory");
    return operation.work(problem).*unit / (time_ms / 1e3);
  };
  const MatrixOperation& transpose = transpose_operation();
  const MatrixOperation& gemm = gemm_operation();
  const Index gemm_side = device.is_gpu() ? 1024 : 512;
  return {.device = device,
          .free_device_bytes = worker.require({Action::free_bytes}).free_bytes,
          .free_host_bytes = available_host_bytes(),
          .pcie_bytes =
              rate(transpose, streamed(square(transpose, "f32", 2048, device), mib), &Work::bytes),
          .f32_flops = rate(gemm, square(gemm, "f32", gemm_side, device), &Work::flops),
          .f64_flops = rate(gemm, square(gemm, "f64", gemm_side, device), &Work::flops)};
}

std::vector<Problem> default_sweep(const Machine& machine) {
  std::vector<Problem> problems;
  for (const char* dtype : {"u8", "f16", "f32", "f64", "c128"}) {
    problems.push_back(resident_transpose(transpose_operation(), dtype, machine));
  }
  problems.push_back(resident_transpose(transpose_inplace_operation(), "f32", machine));
  // The f32 GEMM has the most to compile. It comes last of the resident problems, so that the
  // compilers can work ahead while the others are timed.
  problems.push_back(resident_gemm("f64", machine.f64_flops, machine));
  problems.push_back(resident_gemm("f32", machine.f32_flops, machine));
  add_streamed_transposes(problems, machine);
  add_streamed_gemms(problems, machine);
  return problems;
}

}  // namespace tilewright
