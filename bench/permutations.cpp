#include "bench/permutations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <random>
#include <regex>
#include <sstream>

#include "io/files.hpp"
#include "kernels/operations.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

// The standard fixes this generator's numbers, but not those of its distributions or of `shuffle`.
using Random = std::mt19937_64;

double fraction(Random& random) { return static_cast<double>(random() >> 11) * 0x1p-53; }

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

std::string lower_case(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
  return text;
}

/// A spreadsheet may put quotes around a cell.
std::vector<std::string> cells_of(std::string line) {
  std::erase(line, '"');
  return split(line, '\t');
}

}  // namespace

std::vector<Problem> random_permutes(std::uint64_t seed) {
  constexpr int count = 30;
  constexpr std::array dtypes = {"u8", "f16", "f32", "f64", "c128"};
  Random random(seed);
  std::vector<Problem> cases;
  for (int i = 0; i < count; ++i) {
    const char* dtype = dtypes[i % dtypes.size()];
    const std::size_t rank = 3 + random() % 4;
    const double elements = 100e6 * std::pow(10, fraction(random)) / element_bytes(dtype);
    cases.push_back({.op = "permute",
                     .dtype = dtype,
                     .shape = random_shape(random, rank, elements, i % 3 == 0 ? 8 : 1),
                     .axes = random_axes(random, rank)});
  }
  return cases;
}

std::vector<Problem> read_permutations(const std::filesystem::path& path) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::string text = read_file(path);
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());

  std::vector<std::string> columns = {"shape", "axes", "dtype"};
  std::vector<Problem> cases;
  std::istringstream lines(std::regex_replace(text, std::regex("\r\n?"), "\n"));
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    const std::vector<std::string> cells = cells_of(lower_case(line));
    if (std::ranges::all_of(cells, &std::string::empty) || line.starts_with('#')) continue;
    if (std::ranges::count(cells, "shape") > 0) {
      columns = cells;
      continue;
    }
    std::map<std::string, std::string> row;
    for (std::size_t i = 0; i < std::min(cells.size(), columns.size()); ++i)
      row[columns[i]] = cells[i];
    try {
      if (row["axes"].empty()) throw InputError("give a shape, a tab, and axes such as 2,0,1");
      const Problem problem = permute_operation().complete({.op = "permute",
                                                            .dtype = row["dtype"],
                                                            .shape = parse_shape(row["shape"]),
                                                            .axes = parse_axes(row["axes"])},
                                                           {});
      if (std::ranges::count(cases, problem) == 0) cases.push_back(problem);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}, line {}: {}", path.string(), number, error.what()));
    }
  }
  if (cases.empty())
    throw InputError(path.string() +
                     " has no permutations: give a shape and its axes on each line");
  return cases;
}

}  // namespace tilewright
