#include "cli/jobs/problem_size.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <regex>
#include <set>

#include "user/t1/arguments.hpp"

namespace tilewright {
namespace {

/// Whether rows of that many bytes are what the file's own axes suggest.
bool has_rows_of(const NpyHeader& header, std::int64_t row_bytes, const Field& row_size) {
  if (header.shape.size() <= 1) return true;
  std::int64_t inner = header.type.bytes;
  for (std::size_t axis = header.shape.size() - 1; axis > 0 && inner != row_bytes; --axis)
    inner *= header.shape[axis];
  if (inner == row_bytes) return true;
  // Rows of 3 in a file of the shape (3, n) mean that it is transposed.
  if (header.shape[0] > 1 && header.shape[0] * header.type.bytes == row_bytes) return false;
  // A row may be several of the file's, as in `2 * ProblemSize[0]`, or a part of one, as in `3`.
  // But a RowSize that is only a product of sides must match the file's axes, or the sides are in
  // the wrong order.
  static const std::regex only_sides(R"re("(\s*ProblemSize\[\d\]\s*\*?)+")re");
  const std::string text = row_size.dump().substr(0, 200);
  return !std::regex_match(text, only_sides) && (row_bytes % inner == 0 || inner % row_bytes == 0);
}

/// Why an input does not suit that size, if one does not.
std::optional<std::string> misfit(const T1File& file, const std::vector<InputArray>& inputs,
                                  const Shape& size) try {
  const python::Names names = file.names(size);
  for (const auto& [name, argument, array] : inputs) {
    const NpyHeader& header = array->header;
    const std::int64_t element_bytes = NumberType::of(argument).element_bytes();
    const auto bytes = static_cast<std::int64_t>(header.data_bytes());
    const std::int64_t elements =
        argument["Size"].present() ? size_of(argument, names) : bytes / element_bytes;
    const std::string has =
        fmt::format("{} has the shape {}", array->name, format_shape(header.shape));
    if (elements * element_bytes != bytes)
      return fmt::format("{}, and {} has a Size of {}", has, name, elements);
    if (!argument["Split"].present()) continue;
    const Field row_size = argument["Split"]["RowSize"];
    const auto row =
        static_cast<std::int64_t>(python::of_value(shared_number(row_size, names, "1")).as_real());
    if (row < 1 || !has_rows_of(header, row * element_bytes, row_size))
      return fmt::format("{}, and {} has a RowSize of {}", has, name, row);
  }
  return std::nullopt;
} catch (const InputError& error) {
  return error.what();
}

/// Every size whose sides are taken from these.
std::vector<Shape> combinations(const std::set<std::int64_t>& sides, std::size_t count) {
  std::vector<Shape> all = {{}};
  while (all.front().size() < count) {
    for (const Shape& start : std::exchange(all, {})) {
      for (const std::int64_t side : sides) all.emplace_back(start).push_back(side);
    }
  }
  return all;
}

}  // namespace

Shape problem_size_for(const T1File& file, const std::vector<InputArray>& inputs,
                       const Shape& asked) {
  constexpr std::size_t most_sides = 16;
  const Shape own = file.problem_size();
  const Shape first = asked.empty() ? own : asked.size() == 1 ? Shape(own.size(), asked[0]) : asked;
  const std::optional<std::string> fault = misfit(file, inputs, first);
  if (!asked.empty() || own.empty()) {
    if (fault)
      throw InputError(
          own.empty() ? *fault
                      : fmt::format("at a ProblemSize of {}, {}", format_shape(first), *fault));
    return asked;
  }

  // A size is usually an input's shape, as NumPy has it or with x first, as CUDA has it.
  std::vector<Shape> usual = {own};
  std::set<std::int64_t> sides(own.begin(), own.end());
  for (const InputArray& input : inputs) {
    const Shape& shape = input.file->header.shape;
    if (shape.size() == own.size())
      usual.insert(usual.end(), {shape, {shape.rbegin(), shape.rend()}});
    if (sides.size() > most_sides) continue;
    sides.insert(shape.begin(), shape.end());
    sides.insert(
        std::max<std::int64_t>(1, static_cast<std::int64_t>(input.file->header.data_bytes()) /
                                      NumberType::of(input.argument).element_bytes()));
  }
  std::set<Shape> found;
  for (const std::vector<Shape>& candidates : {usual, combinations(sides, own.size())}) {
    for (Shape size : found.empty() ? candidates : std::vector<Shape>()) {
      if (misfit(file, inputs, size)) continue;
      // A side that no input depends on stays as the file has it.
      for (std::size_t i = 0; i < size.size(); ++i) {
        const std::int64_t side = std::exchange(size[i], own[i]);
        if (misfit(file, inputs, size)) size[i] = side;
      }
      found.insert(size);
    }
  }
  if (found.size() == 1) return *found.begin();
  if (found.empty()) {
    // The size of the first input shows best how another differs from it.
    for (const Shape& size : combinations(sides, own.size())) {
      if (misfit(file, {inputs.front()}, size)) continue;
      throw InputError(fmt::format("{} gives a ProblemSize of {}, at which {}: check the files",
                                   inputs.front().file->name, format_shape(size),
                                   misfit(file, inputs, size).value()));
    }
    throw InputError(
        fmt::format("{} suits no ProblemSize that its shape suggests. At the T1 file's {}, {}: "
                    "check the file, or give --shape",
                    inputs.front().file->name, format_shape(own), fault.value()));
  }
  throw InputError(
      fmt::format("the inputs suit a ProblemSize of both {} and {}: say which with --shape",
                  format_shape(*found.begin()), format_shape(*found.rbegin())));
}

}  // namespace tilewright
