#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/command.hpp"
#include "cli/table.hpp"
#include "kernels/operations.hpp"
#include "tuner/evaluation_json.hpp"

namespace tilewright {
namespace {

std::vector<std::int64_t> sorted_values(const Parameter& parameter) {
  std::vector<std::int64_t> values;
  values.reserve(parameter.values.size());
  for (const Value& value : parameter.values) values.push_back(std::get<std::int64_t>(value));
  std::ranges::sort(values);
  return values;
}

void print_json() {
  Json all = Json::array();
  for (const MatrixOperation* operation : matrix_operations()) {
    const MatrixOperation::Description& about = operation->description();
    Json variants = Json::array();
    for (const Variant& variant : about.variants) {
      Json parameters = Json::object();
      for (const Parameter& parameter : variant.parameters)
        parameters[parameter.name] = sorted_values(parameter);
      variants.push_back({{"name", variant.name},
                          {"device", variant.on_gpu() ? "gpu" : "cpu"},
                          {"summary", variant.summary},
                          {"parameters", parameters}});
    }
    all.push_back({{"op", about.name}, {"dtypes", about.dtypes}, {"variants", variants}});
  }
  fmt::print("{}", indented({{"operations", all}}));
}

void print_text() {
  for (const MatrixOperation* operation : matrix_operations()) {
    const MatrixOperation::Description& about = operation->description();
    fmt::print("{}  --shape {}  --dtype {}\n", about.name, about.shape_form,
               fmt::join(about.dtypes, "|"));
    std::vector<Row> rows;
    for (const Variant& variant : about.variants) {
      std::string values;
      for (const Parameter& parameter : variant.parameters) {
        values += fmt::format("{}={} ", parameter.name, fmt::join(sorted_values(parameter), ","));
      }
      if (!variant.dtypes.empty()) values += fmt::format("for {}", fmt::join(variant.dtypes, "|"));
      if (variant.least_capability > 0) {
        values += fmt::format(" {} sm_{}", variant.only_that_capability ? "on" : "from",
                              variant.least_capability);
      }
      rows.push_back({variant.name, variant.summary});
      if (!values.empty()) rows.push_back({"", values});
    }
    print_table(rows, "  ");
    fmt::print("\n");
  }
  fmt::print(
      "Host data adds streams=1,2,4,8 (at most 16) and chunk (at least 4), whose values follow\n"
      "the memory limit. On a GPU, pageable data also has pin=0,1, and a pinned GEMM has\n"
      "gather=0,1. There, both transposes run the variants up to `padded` on their tiles.\n"
      "`direct` and `paced` are for pinned data: `direct` on one stream, and `paced` on two by\n"
      "default. `cublas` is for resident data.\n"
      "From `ordered` up, a search tries the sides that suit the element's size.\n"
      "`order` is 1 along the input, 2 along the output, 3 in bands, or 4 diagonally.\n"
      "For permute, give --axes too. `kib` is the size of a tile, whose sides follow the shape.\n"
      "For solve, give --matrix, and just COUNT as the shape. A search tries the `vectors` that\n"
      "suit that count.\n");
}

}  // namespace

Command list_command() {
  const auto json = std::make_shared<bool>();
  return {"list",
          "List the operations, with their variants and parameters",
          {{"--json", json.get(), "Print one JSON document"}},
          [json] { *json ? print_json() : print_text(); }};
}

}  // namespace tilewright
