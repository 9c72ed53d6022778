#include "bench/random_shapes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <random>

#include "kernels/operations.hpp"

namespace tilewright {
namespace {

constexpr int large_gemms = 20;
constexpr int log_uniform_gemms = 30;

/// What the ratios to a peer's speed are averaged over. `position` counts within the problem's
/// operation and type.
std::string group_of(const Problem& problem, int position) {
  if (problem.op != "gemm") return "a copy's speed";
  return fmt::format("cuBLAS's speed for {} with {} sides", problem.dtype,
                     position < large_gemms / 2 ? "round"
                     : position < large_gemms   ? "any"
                                                : "log-uniform");
}

/// The standard fixes this generator's numbers, but not those of its distributions.
double log_uniform(std::mt19937_64& random, double least, double most) {
  return least * std::pow(most / least, static_cast<double>(random() >> 11) * 0x1p-53);
}

}  // namespace

std::vector<Problem> random_transposes(std::uint64_t seed) {
  constexpr int count = 30;
  constexpr std::array dtypes = {"u8", "f16", "f32", "f64", "c128"};
  std::mt19937_64 random(seed);

  std::vector<Problem> cases;
  for (int i = 0; i < count; ++i) {
    const char* dtype = dtypes[i % dtypes.size()];
    const double elements = log_uniform(random, 100e6, 1e9) / element_bytes(dtype);
    const double side = std::floor(log_uniform(random, 1, std::sqrt(elements)));
    Shape shape = {static_cast<Index>(side), static_cast<Index>(std::ceil(elements / side))};
    if (i % 2 == 1) std::swap(shape[0], shape[1]);
    cases.push_back({"transpose", dtype, shape});
  }
  return cases;
}

std::vector<Problem> random_gemms(std::uint64_t seed) {
  constexpr Index least = 512;
  constexpr Index most = 12'000;
  std::vector<Problem> cases;
  for (const std::string& dtype : gemm_operation().description().dtypes) {
    std::mt19937_64 random(seed);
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
