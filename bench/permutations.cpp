#include "bench/permutations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <regex>
#include <sstream>

#include "io/files.hpp"
#include "kernels/operations.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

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
