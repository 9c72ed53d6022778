#include "kernels/gemm/detail/workload.hpp"

#include <fmt/format.h>

#include <atomic>
#include <cfloat>
#include <cmath>
#include <numeric>
#include <utility>

#include "device/gpu_kernel.hpp"
#include "kernels/gemm/detail/ceiling.hpp"
#include "kernels/gemm/detail/plan.hpp"
#include "kernels/gemm/variants.hpp"
#include "runtime/core/random_bits.hpp"
#include "runtime/streaming/pcie_ceiling.hpp"

namespace tilewright {
namespace {

double ternary(std::uint64_t bits) { return static_cast<int>((bits >> 32) * 3 >> 32) - 1; }
double uniform(std::uint64_t bits) { return static_cast<std::int64_t>(bits) * 0x1p-63; }

auto random_values(bool exact, std::uint64_t seed, Index cols) {
  return [=](Index row, Index col) {
    const std::uint64_t bits = random_bits(seed, row * cols + col);
    return exact ? ternary(bits) : uniform(bits);
  };
}

template <class Value>
void fill(GuardedMatrix& matrix, const NumberFormat& format, const Value& value_at) {
  matrix.write([&](const Segment& part) {
    in_batches(part.count, [&](Index first, std::span<double> values) {
      for (Index i = 0; i < std::ssize(values); ++i)
        values[i] = value_at(part.row, part.col + first + i);
      format.narrow(values, part.data + first * format.bytes);
    });
  });
}

}  // namespace

GemmWorkload::GemmWorkload(const MatrixOperation& operation, const Problem& problem, Device& device)
    : MatrixWorkload(operation, problem, device),
      format_(gemm_format(problem.dtype)),
      probe_(c_.matrix().cols) {
  // Whole numbers, and small enough that every sum of the ternary check is exact in a double.
  for (std::size_t j = 0; j < probe_.size(); ++j) {
    probe_[j] = static_cast<double>(1024 + random_bits(0, j) % 1024);
  }
  renew_inputs();
}

Job GemmWorkload::ceiling() {
  const DeviceInfo& info = device_.info();
  if (!info.is_gpu()) {
    return [this](Stream& stream) {
      stream.call([this] {
        gemm_cpu_blas({.values = {{"tile", 1 << 30}}}, gemm_params(arguments_), element_bytes_);
      });
    };
  }
  const GemmCeiling ceiling = gemm_ceiling(problem_.dtype, info);
  return [this, geometry = ceiling.geometry, kernel = GpuKernel(ceiling.source, info)](
             Stream& stream) { kernel.launch(stream, geometry, gemm_params(arguments_)); };
}

// The lower bound is the same for every plan, so the default's will do.
Job GemmWorkload::traffic_ceiling() {
  if (!problem_.streamed() || !device_.info().is_gpu()) return {};
  const Traffic traffic =
      operation_.plan(problem_, default_config(operation_, problem_, device_.info()))
          ->traffic(false);
  const std::size_t down = arguments_.output().bytes();
  return pcie_job(device_, static_cast<std::size_t>(traffic.least_bytes) - down, down);
}

std::optional<std::string> GemmWorkload::check(const Job& job, Stream& stream) {
  std::optional<std::string> fault = check_on(Inputs::ternary, job, stream);
  kind_ = Inputs::uniform;  // After a fault the inputs are written again, and must be fit to time.
  return fault ? fault : check_on(Inputs::uniform, job, stream);
}

// Each check switches between the two kinds of input, and generating them on the host takes longer
// than a resident GEMM. So a GPU with plenty of room keeps both.
void GemmWorkload::fill_once(GuardedMatrix& matrix, const std::function<void()>& fill) {
  if (std::exchange(seed_of_copies_, seed_) != seed_) copies_.clear();
  void* const data = matrix.matrix().data;
  const std::size_t bytes = elements(matrix.matrix()) * element_bytes_;
  Memory& copy = copies_[{kind_, &matrix}];
  Stream& stream = device_.callers_stream(nullptr);
  if (copy) {
    stream.copy({data, copy.get(), bytes});
  } else {
    fill();
    if (problem_.streamed() || !device_.info().is_gpu() || bytes > device_.free_bytes() / 64)
      return;
    copy = device_.allocate(bytes, Place::device);
    stream.copy({copy.get(), data, bytes});
  }
  stream.synchronize();
}

void GemmWorkload::write_inputs() {
  const bool exact = kind_ == Inputs::ternary;
  const auto [m, n, k] = GemmShape::of(arguments_);
  const auto random = [&](std::uint64_t matrix, Index cols) {
    return random_values(exact, seed_ + matrix, cols);
  };
  if (exact && element_bytes_ == 2) {
    // bf16 holds whole numbers only up to 256. So the second half of k repeats the first with the
    // other sign, except for a few terms of each column. The sums stay small, and a lost term still
    // shows.
    const Index half = std::max<Index>(k / 2, 1);
    const Index kept_apart = divide_up(half, 30);
    fill(a_, format_, [&, a = random(1, k)](Index row, Index col) { return a(row, col % half); });
    fill(b_, format_, [&, b = random(2, n)](Index row, Index col) {
      const bool cancels = row >= half && (row + col) % kept_apart != 0;
      return (cancels ? -1 : 1) * b(row % half, col);
    });
  } else {
    fill_once(a_, [&] { fill(a_, format_, random(1, a_.matrix().cols)); });
    fill_once(b_, [&] { fill(b_, format_, random(2, b_.matrix().cols)); });
  }
  arguments_ =
      gemm_arguments({a_.matrix(), b_.matrix(), c_.matrix(), exact ? 2.0 : 1.0, exact ? -1.0 : 0.0},
                     element_type(problem_.dtype));
}

void GemmWorkload::write_output() {
  const bool exact = kind_ == Inputs::ternary;
  if (exact) {
    fill_once(c_, [&] { fill(c_, format_, random_values(exact, seed_ + 3, c_.matrix().cols)); });
  } else {
    c_.poison();
  }
  std::vector<double>& expected = expected_[{kind_, seed_}];
  if (!expected.empty()) return;
  expected = times(a_, times(b_, probe_));
  if (!exact) return;
  const GemmParams params = gemm_params(arguments_);
  const std::vector<double> before = times(c_, probe_);
  for (std::size_t i = 0; i < expected.size(); ++i)
    expected[i] = params.alpha * expected[i] + params.beta * before[i];
}

std::optional<std::string> GemmWorkload::check_on(Inputs inputs, const Job& job, Stream& stream) {
  kind_ = inputs;
  renew_inputs();
  return run_checked(job, stream);
}

std::optional<std::string> GemmWorkload::judge_output() {
  const bool exact = kind_ == Inputs::ternary;
  const std::vector<double>& expected = expected_.at({kind_, seed_});
  // The errors of a row add up in proportion to the Euclidean norm of the probe vector.
  const double length =
      std::sqrt(std::inner_product(probe_.begin(), probe_.end(), probe_.begin(), 0.0));
  const double tolerance = exact ? 0 : element_tolerance() * length;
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

double GemmWorkload::element_tolerance() const {
  // Summed in order, k terms of this size err by about 0.05 k epsilon. This is 40 times that.
  const auto k = static_cast<double>(a_.matrix().cols + 16);
  if (element_bytes_ > 2) return 2 * format_.epsilon * k;
  // A sum of about sqrt(k) / 3 is rounded to 16 bits, and tensor cores truncate every 16 terms.
  return std::sqrt(k) * (format_.epsilon + FLT_EPSILON * k / 16);
}

std::vector<double> GemmWorkload::times(GuardedMatrix& matrix,
                                        const std::vector<double>& vector) const {
  std::vector<double> product(matrix.matrix().rows);
  const auto multiply = [&]<class Wider>(Wider) {
    matrix.read([&](const Segment& part) {
      Wider sum = 0;
      in_batches(part.count, [&](Index first, std::span<double> values) {
        format_.widen(part.data + first * format_.bytes, values);
        const double* const factors = &vector[part.col + first];
#pragma omp simd reduction(+ : sum)
        for (Index i = 0; i < std::ssize(values); ++i) sum += Wider{values[i]} * factors[i];
      });
      std::atomic_ref(product[part.row]) += static_cast<double>(sum);
    });
  };
  element_bytes_ == 8 ? multiply(0.0L) : multiply(0.0);
  return product;
}

}  // namespace tilewright
