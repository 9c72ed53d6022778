#include "user/t1/launch_geometry.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "user/t1/number_type.hpp"

namespace tilewright {
namespace {

bool has_grid_divisors(const Field& kernel) {
  const auto given = [&](const char* key) { return !kernel[key].items().empty(); };
  return !given("GlobalSize") || given("GridDivX") || given("GridDivY") || given("GridDivZ");
}

}  // namespace

bool follows_the_size(const std::string& expression) {
  return expression.find("ProblemSize") != std::string::npos;
}

LaunchGeometry::LaunchGeometry(const T1File& file, const Shape& size)
    : names_(file.names(size)),
      divides_problem_(has_grid_divisors(file.kernel())),
      cooperative_(file.kernel()["Cooperative"].is_true()) {
  const Field kernel = file.kernel();
  for (std::size_t index = 0; index < 3; ++index) axes_.push_back(axis_of(kernel, index, size));
  shared_bytes_.push_back(kernel["SharedMemory"].expression(names_, "0"));
  for (const Field& argument : kernel["Arguments"].items()) {
    if (argument["MemoryType"].text("") != "Local") continue;
    const std::string count = argument["Size"].expression(names_).text();
    shared_bytes_.emplace_back(
        fmt::format("({}) * {}", count, NumberType::of(argument).element_bytes()), names_,
        argument.where());
  }
  if (!kernel["ClusterSize"].present()) return;
  python::Names parameters = names_;
  parameters.lists.erase("ProblemSize");
  for (const char* axis : {"X", "Y", "Z"})
    cluster_.push_back(kernel["ClusterSize"][axis].expression(parameters, "1"));
}

LaunchGeometry::Axis LaunchGeometry::axis_of(const Field& kernel, std::size_t index,
                                             const Shape& size) const {
  const std::string letter(1, "XYZ"[index]);
  const auto required = [&](const char* key, const python::Names& names) {
    return kernel[key][letter].expression(names, index == 0 ? std::optional<std::string>() : "1");
  };
  const python::Expression block = required("LocalSize", names_);
  if (!divides_problem_) {
    const std::string type = kernel["GlobalSizeType"].text("CUDA");
    if (type != "CUDA" && type != "cuda" && type != "OpenCL" && type != "Vulkan")
      kernel["GlobalSizeType"].refuse("is not CUDA, OpenCL or Vulkan");
    python::Names with_gpu = names_;
    with_gpu.variables.emplace_back("Multiprocessors");
    return {block, required("GlobalSize", with_gpu), std::vector(type == "OpenCL" ? 1 : 0, block)};
  }
  if (!kernel["ProblemSize"].present())
    kernel["ProblemSize"].refuse("is missing: give it, or GlobalSize with no GridDiv");
  Axis axis = {
      block,
      {index < size.size() ? fmt::format("ProblemSize[{}]", index) : "1", names_, kernel.where()},
      {}};
  for (const Field& divisor : kernel["GridDiv" + letter].items())
    axis.divisors.push_back(divisor.expression(names_));
  if (axis.divisors.empty()) axis.divisors.push_back(block);
  return axis;
}

void LaunchGeometry::add_to(Hash& hash) const {
  for (const Axis& axis : axes_) {
    hash.add(axis.block.text()).add(axis.work.text());
    for (const python::Expression& divisor : axis.divisors) hash.add(divisor.text());
  }
  for (const python::Expression& bytes : shared_bytes_) hash.add(bytes.text());
  for (const python::Expression& side : cluster_) hash.add("cluster").add(side.text());
  if (cooperative_) hash.add("cooperative");
}

bool LaunchGeometry::uses_multiprocessors() const {
  return std::ranges::any_of(axes_, [&](const Axis& axis) {
    return std::ranges::count(axis.work.uses(), names_.variables.size()) > 0;
  });
}

std::vector<std::string> LaunchGeometry::cluster() const {
  std::vector<std::string> texts(cluster_.size());
  std::ranges::transform(cluster_, texts.begin(), &python::Expression::text);
  return texts;
}

std::optional<LaunchFormula> LaunchGeometry::formula(const T1File& file) const {
  LaunchFormula result;
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    result.block.at(i) = axes_[i].block.text();
    std::string& grid = result.grid.at(i) = axes_[i].work.text();
    for (const python::Expression& divisor : axes_[i].divisors)
      grid = fmt::format("(({}) - 1) // ({}) + 1", grid, divisor.text());
  }
  for (const python::Expression& bytes : shared_bytes_)
    result.shared_bytes +=
        fmt::format("{}({})", result.shared_bytes.empty() ? "" : " + ", bytes.text());
  const Field space = file.root()["ConfigurationSpace"];
  for (const Field& parameter : space["TuningParameters"].items()) {
    if (follows_the_size(parameter["Values"].dump())) return std::nullopt;
  }
  for (const Field& condition : space["Conditions"].items()) {
    const std::string text = condition["Expression"].text();
    if (follows_the_size(text)) result.conditions.push_back(text);
  }

  std::string all =
      fmt::format("{} {} {} {}", fmt::join(result.grid, " "), fmt::join(result.block, " "),
                  result.shared_bytes, fmt::join(result.conditions, " "));
  std::erase(all, ' ');
  for (const std::string& name : names_.variables) {
    for (const char* function : {"max", "min", "len", "sum"}) {
      if (all.find(fmt::format("{}({})", function, name)) != std::string::npos)
        result.lists[name] = names_.lists.at(name);
    }
  }
  return result;
}

Dimensions LaunchGeometry::dimensions(const Config& config, int multiprocessors) const {
  const Value of_the_gpu = std::int64_t{multiprocessors};
  std::vector<const Value*> values(names_.variables.size() + 1, &of_the_gpu);
  for (std::size_t i = 0; i < names_.variables.size(); ++i)
    values[i] = &config.values.at(names_.variables[i]);
  Dimensions result = {.cooperative = cooperative_};
  for (std::size_t i = 0; i < cluster_.size(); ++i)
    result.cluster.at(i) = cluster_[i].whole(values);
  // A cluster of one block is an ordinary launch, which older GPUs can do too.
  if (std::ranges::count(result.cluster, 1) == 3) result.cluster = {};
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    result.block.at(i) = axes_[i].block.whole(values);
    std::int64_t blocks = axes_[i].work.whole(values);
    for (const python::Expression& divisor : axes_[i].divisors) {
      const std::int64_t by = divisor.whole(values);
      blocks = by > 0 && blocks > 0 ? (blocks - 1) / by + 1 : 0;
    }
    result.grid.at(i) = blocks;
  }
  for (const python::Expression& bytes : shared_bytes_)
    result.shared_bytes += std::clamp<std::int64_t>(bytes.whole(values), -1, gib);
  return result;
}

}  // namespace tilewright
