#include "kernels/gemm/workload.hpp"

#include <fmt/format.h>

#include <atomic>
#include <cfloat>
#include <cmath>
#include <numeric>

#include "device/gpu_kernel.hpp"
#include "kernels/embedded.hpp"
#include "kernels/gemm/variants.hpp"

namespace tilewright {
namespace {

constexpr int ceiling_threads = 256;
constexpr int ceiling_blocks_per_processor = 4;

template <class Function>
void with_real(int element_bytes, const Function& function) {
  element_bytes == 4 ? function(float{}) : function(double{});
}

double ternary(std::uint64_t bits) { return static_cast<int>((bits >> 32) * 3 >> 32) - 1; }
double uniform(std::uint64_t bits) { return static_cast<std::int64_t>(bits) * 0x1p-63; }

template <double (*Value)(std::uint64_t)>
void write_random(GuardedMatrix& matrix, int element_bytes, std::uint64_t seed) {
  with_real(element_bytes, [&]<class Real>(Real) {
    matrix.write([seed, cols = matrix.matrix().cols](const Segment& part) {
      auto* const data = reinterpret_cast<Real*>(part.data);
      const Index first = part.row * cols + part.col;
      for (Index i = 0; i < part.count; ++i) {
        data[i] = static_cast<Real>(Value(random_bits(seed, first + i)));
      }
    });
  });
}

}  // namespace

KernelSource fma_ceiling_source(int element_bytes) {
  const std::string file = "kernels/gemm/fma_ceiling.cuh";
  return {"gemm_fma_ceiling",
          file,
          with_includes(file, kernel_files()),
          {{"ELEMENT_BYTES", std::to_string(element_bytes)},
           {"THREADS", std::to_string(ceiling_threads)}}};
}

GemmWorkload::GemmWorkload(const MatrixOperation& operation, const Problem& problem, Device& device)
    : MatrixWorkload(operation, problem, device), probe_(operands_.c.cols) {
  // Whole numbers, and small enough that every sum of the ternary check is exact in a double.
  for (std::size_t j = 0; j < probe_.size(); ++j) {
    probe_[j] = static_cast<double>(1024 + random_bits(0, j) % 1024);
  }
  write_inputs(Inputs::uniform);
}

Job GemmWorkload::ceiling() {
  const DeviceInfo& info = device_.info();
  if (!info.is_gpu()) {
    return [this](Stream& stream) {
      stream.call([this] {
        gemm_cpu_blas({.values = {{"tile", 1 << 30}}}, operands_, element_bytes_);
      });
    };
  }
  const Geometry geometry = {Index{info.processors} * ceiling_blocks_per_processor,
                             ceiling_threads};
  return [this, geometry, kernel = GpuKernel(fma_ceiling_source(element_bytes_), info)](
             Stream& stream) { kernel.launch(stream, geometry, operands_); };
}

std::optional<std::string> GemmWorkload::check(const Job& job, Stream& stream) {
  std::optional<std::string> fault = check_on(Inputs::ternary, job, stream);
  return fault ? fault : check_on(Inputs::uniform, job, stream);
}

void GemmWorkload::write_inputs(Inputs inputs) {
  const bool exact = inputs == Inputs::ternary;
  const auto write = exact ? write_random<ternary> : write_random<uniform>;
  write(a_, element_bytes_, 1);
  write(b_, element_bytes_, 2);
  if (exact) {
    write(c_, element_bytes_, 3);
  } else {
    c_.poison();
  }
  operands_.alpha = exact ? 2 : 1;
  operands_.beta = exact ? -1 : 0;
}

std::optional<std::string> GemmWorkload::check_on(Inputs inputs, const Job& job, Stream& stream) {
  write_inputs(inputs);
  const bool exact = inputs == Inputs::ternary;
  std::vector<double>& expected = expected_.at(static_cast<std::size_t>(inputs));
  if (expected.empty()) {
    expected = times(a_, times(b_, probe_));
    if (exact) {
      const std::vector<double> before = times(c_, probe_);
      for (std::size_t i = 0; i < expected.size(); ++i) {
        expected[i] = operands_.alpha * expected[i] + operands_.beta * before[i];
      }
    }
  }
  if (std::optional<std::string> fault = run_guarded(job, stream)) return fault;

  // Summed in order, k terms of this size err by about 0.05 k epsilon, and the errors of a row add
  // up as the length of the probe. The tolerance is 40 times that.
  const double epsilon = element_bytes_ == 4 ? FLT_EPSILON : DBL_EPSILON;
  const double length =
      std::sqrt(std::inner_product(probe_.begin(), probe_.end(), probe_.begin(), 0.0));
  const double tolerance =
      exact ? 0 : 2 * epsilon * static_cast<double>(operands_.a.cols + 16) * length;
  const std::vector<double> actual = times(c_, probe_);
  for (std::size_t row = 0; row < actual.size(); ++row) {
    const double error = std::abs(actual[row] - expected[row]);
    if (error <= tolerance) continue;  // Never true of a NaN.
    if (std::isnan(error)) return fmt::format("row {} holds a NaN, or was not written", row);
    if (exact) return fmt::format("row {} is wrong on inputs from {{-1, 0, 1}}", row);
    return fmt::format("row {} errs by {:.3g} times what rounding allows", row, error / tolerance);
  }
  return std::nullopt;
}

std::vector<double> GemmWorkload::times(GuardedMatrix& matrix,
                                        const std::vector<double>& vector) const {
  std::vector<double> product(matrix.matrix().rows);
  with_real(element_bytes_, [&]<class Real>(Real) {
    using Wider = std::conditional_t<std::is_same_v<Real, float>, double, long double>;
    matrix.read([&](const Segment& part) {
      const auto* const data = reinterpret_cast<const Real*>(part.data);
      Wider sum = 0;
      for (Index i = 0; i < part.count; ++i) sum += Wider{data[i]} * vector[part.col + i];
      std::atomic_ref(product[part.row]) += static_cast<double>(sum);
    });
  });
  return product;
}

}  // namespace tilewright
