#include "bench/random_shapes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <random>

#include "kernels/operations.hpp"

namespace tilewright {
namespace {

constexpr int transposes = 30;  // There are as many permutes.
constexpr int large_gemms = 20;
constexpr int log_uniform_gemms = 30;

/// Names the group over which speed ratios are averaged. `position` is the problem's index among
/// those of its operation and type.
std::string group_of(const Problem& problem, int position) {
  if (problem.op != "gemm") return "a copy's speed";
  return fmt::format("cuBLAS's speed for {} with {} sides", problem.dtype,
                     position < large_gemms / 2 ? "round"
                     : position < large_gemms   ? "any"
                                                : "log-uniform");
}

// The standard fixes this generator's numbers, but not those of its distributions or of `shuffle`.
using Random = std::mt19937_64;

double fraction(Random& random) { return static_cast<double>(random() >> 11) * 0x1p-53; }

double log_uniform(Random& random, double least, double most) {
  return least * std::pow(most / least, fraction(random));
}

const char* dtype_of_case(int index) {
  constexpr std::array dtypes = {"u8", "f16", "f32", "f64", "c128"};
  return dtypes[index % dtypes.size()];
}

double random_elements(Random& random, const char* dtype) {
  return log_uniform(random, 100e6, 1e9) / element_bytes(dtype);
}

/// Each side gets a random share of the logarithm of the size. The longest makes up for rounding.
Shape random_shape(Random& random, std::size_t rank, double elements, Index step) {
  std::vector<double> shares(rank);
  for (double& share : shares) share = 0.15 + fraction(random);
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  Shape shape;
  for (const double share : shares) {
    const Index side = std::max<Index>(2, std::llround(std::pow(elements, share / total)));
    shape.push_back(side < step ? side : round_up(side, step));
  }
  std::int64_t& longest = *std::ranges::max_element(shape);
  longest = 1;
  const double others = std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies());
  longest = round_up(static_cast<Index>(std::ceil(elements / others)), step);
  return shape;
}

std::vector<int> random_axes(Random& random, std::size_t rank) {
  std::vector<int> axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  while (std::ranges::is_sorted(axes)) {
    for (std::size_t i = rank - 1; i > 0; --i) std::swap(axes[i], axes[random() % (i + 1)]);
  }
  return axes;
}

}  // namespace

std::vector<Problem> random_transposes(std::uint64_t seed) {
  Random random(seed);
  std::vector<Problem> cases;
  for (int i = 0; i < transposes; ++i) {
    const char* dtype = dtype_of_case(i);
    const double elements = random_elements(random, dtype);
    const double side = std::floor(log_uniform(random, 1, std::sqrt(elements)));
    Shape shape = {static_cast<Index>(side), static_cast<Index>(std::ceil(elements / side))};
    if (i % 2 == 1) std::swap(shape[0], shape[1]);
    cases.push_back({"transpose", dtype, shape});
  }
  return cases;
}

std::vector<Problem> random_permutes(std::uint64_t seed) {
  Random random(seed);
  std::vector<Problem> cases;
  for (int i = 0; i < transposes; ++i) {
    const char* dtype = dtype_of_case(i);
    const std::size_t rank = 3 + random() % 4;
    const double elements = random_elements(random, dtype);
    cases.push_back({.op = "permute",
                     .dtype = dtype,
                     .shape = random_shape(random, rank, elements, i % 3 == 0 ? 8 : 1),
                     .axes = random_axes(random, rank)});
  }
  return cases;
}

std::vector<Problem> random_gemms(std::uint64_t seed) {
  constexpr Index least = 512;
  constexpr Index most = 12'000;
  std::vector<Problem> cases;
  for (const std::string& dtype : gemm_operation().description().dtypes) {
    Random random(seed);
    for (int i = 0; i < large_gemms; ++i) {
      const Index step = i < large_gemms / 2 ? 64 : 1;
      Shape shape(3);
      for (std::int64_t& side : shape)
        side = least + static_cast<Index>(random() % ((most - least) / step + 1)) * step;
      cases.push_back({"gemm", dtype, shape});
    }
    if (dtype != "f32" && dtype != "f64" && dtype != "bf16") continue;
    for (int i = 0; i < log_uniform_gemms; ++i) {
      Shape shape(3);
      for (std::int64_t& side : shape) side = std::llround(log_uniform(random, 1, 16'384));
      cases.push_back({"gemm", dtype, shape});
    }
  }
  return cases;
}

void print_speed_ratios(const BenchmarkRunner& runner, const std::vector<Problem>& cases) {
  std::map<std::string, std::vector<Problem>> groups;
  std::map<std::string, int> positions;
  for (const Problem& problem : cases)
    groups[group_of(problem, positions[problem.op + problem.dtype]++)].push_back(problem);
  for (const auto& [group, problems] : groups) {
    std::vector<std::pair<double, std::string>> ratios;
    double log_sum = 0;
    for (const Problem& problem : problems) {
      const std::optional<double> peer =
          runner.milliseconds(problem, rows_beside_a_peer(problem, true).front().name);
      const std::optional<double> tuned = runner.milliseconds(problem, "tuned");
      if (peer && tuned)
        log_sum += std::log(ratios.emplace_back(*peer / *tuned, to_string(problem)).first);
    }
    if (ratios.empty()) continue;
    const auto [least, name] = std::ranges::min(ratios);
    fmt::print(stderr, "Of {}, over {} of {} shapes: geometric mean {:.3f}, least {:.3f} ({})\n",
               group, ratios.size(), problems.size(),
               std::exp(log_sum / static_cast<double>(ratios.size())), least, name);
  }
}

}  // namespace tilewright
