#include "kernels/exercise.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "kernels/exercise_transpose.hpp"
#include "kernels/gemm/detail/arguments.hpp"

namespace tilewright::test {
namespace {

struct Layout {
  Index gap;
  Index lead;
};

constexpr Layout packed = {0, 0};
constexpr Layout skewed = {3, 1};

template <class Real>
void exercise_gemm(const Execute& execute, const Variant* only) {
  struct Product {
    Index m, n, k;
    Layout layout;
    double alpha, beta;
    bool transpose_a = false;
    bool transpose_b = false;
  };
  // Those past 128 have whole tiles beside ragged ones, aligned or not.
  const std::vector<Product> products = {
      {0, 3, 3, packed, 1, 0},
      {1, 1, 1, packed, 1, 0},
      {5, 7, 0, packed, 1, 3},
      {5, 7, 0, skewed, 1, 0},
      {35, 79, 19, packed, 1, 0},
      {35, 79, 19, skewed, -2, 0.5},
      {3, 2, 300, packed, 2, 1},
      {260, 264, 52, packed, 1, 0},
      {132, 132, 16, {4, 1}, 1, -1},
      // Rows are aligned, but a tile that ends at the edge is not.
      {131, 131, 51, {1, 0}, 1, 0},
      {260, 136, 36, packed, 1, 1, true, false},
      {136, 260, 36, packed, 1, 0, false, true},
      {260, 264, 36, packed, 2, 0, true, true},
      {35, 79, 19, skewed, 1, 2, true, true},
      // Deep enough to go round a ring, and to be cut in parts.
      {136, 264, 520, packed, 1, 1},
      {19, 35, 4500, skewed, 2, -1},
      // A matrix times a vector, from either side.
      {5, 1, 4500, skewed, 2, -1},
      {3, 1, 2100, packed, 1, 0, true, false},
      {1, 3, 2100, packed, 1, 0, false, true}};
  for (const auto& [m, n, k, layout, alpha, beta, transpose_a, transpose_b] : products) {
    if (only != nullptr && only->name == "dot" && std::min(m, n) > 1) continue;  // It is for GEMV.
    const auto matrix = [at = layout](Index rows, Index cols, unsigned seed) {
      HostMatrix made(rows, cols, sizeof(Real), at.gap, at.lead);
      made.fill_whole_numbers<Real>(seed);
      return made;
    };
    HostOperands x = {matrix(m, k, 1), matrix(k, n, 2), matrix(m, n, 3), alpha, beta};
    if (beta == 0) std::ranges::fill(x.c.bytes, 0xff);  // NaN, which must not be read.
    const HostMatrix expected = multiplied_into<Real>(x.c, x.a, x.b, alpha, beta);
    x.store_transposed(transpose_a, transpose_b);
    execute(x);
    EXPECT_TRUE(same_numbers<Real>(x.c, expected))
        << m << 'x' << n << 'x' << k << " with a gap of " << layout.gap << ", transposed "
        << transpose_a << transpose_b;
  }
}

void exercise_map(const Execute& execute) {
  for (const Index count : {0, 1, 255, 256, 20'001}) {
    HostMatrix in = whole_numbers<float>(count, 3, 1);
    HostOperands x = {.a = {count, 12, 1, 0}, .c = {count, 4, 1, 0}};
    x.a.bytes = in.bytes;
    HostMatrix expected = x.c;
    for (Index i = 0; i < count; ++i) {
      expected.at<float>(i, 0) = 0;
      for (Index j = 0; j < 3; ++j)
        expected.at<float>(i, 0) += in.at<float>(i, j) * in.at<float>(i, j);
    }
    execute(x);
    EXPECT_TRUE(x.c.bytes == expected.bytes) << count;
  }
}

}  // namespace

Arguments arguments_of(const MatrixOperation& operation, std::string_view dtype,
                       const Operands& x) {
  if (&operation == &gemm_operation())
    return gemm_arguments({x.a, x.b, x.c, x.alpha, x.beta}, element_type(dtype));
  Arguments arguments =
      operation.arguments({operation.name(), std::string(dtype), Shape(operation.side_count())});
  arguments[0].set_matrix(x.a);
  arguments[arguments.output_index()].set_matrix(x.c);
  return arguments;
}

Operands operands_of(const Arguments& arguments) {
  if (arguments.size() <= gemm_c)
    return {arguments.size() == 1 ? ArrayArgument{} : arguments[0], {}, arguments.output()};
  const GemmParams params = gemm_params(arguments);
  return {params.a, params.b, params.c, params.alpha, params.beta};
}

Operands HostOperands::over(void* a_storage, void* b_storage, void* c_storage) const {
  Operands x = {a.over(a_storage), b.over(b_storage), c.over(c_storage), alpha, beta};
  if (column_major[0]) x.a = transposed(x.a);
  if (column_major[1]) x.b = transposed(x.b);
  return x;
}

void HostOperands::store_transposed(bool a_too, bool b_too) {
  if (a_too) a = transpose_of(a, a.stride - a.cols);
  if (b_too) b = transpose_of(b, b.stride - b.cols);
  column_major = {a_too, b_too};
}

void exercise(const MatrixOperation& operation, std::string_view dtype, const Execute& execute,
              const Variant* only) {
  const int element_bytes = operation.bytes_of(dtype);
  if (&operation == &transpose_operation()) {
    exercise_transpose(element_bytes, execute, only);
  } else if (&operation == &transpose_inplace_operation()) {
    exercise_inplace(element_bytes, execute, only);
  } else if (&operation == &map_operation()) {
    exercise_map(execute);
  } else {
    ASSERT_EQ(&operation, &gemm_operation());
    with_number(dtype, [&]<class Real>(Real) { exercise_gemm<Real>(execute, only); });
  }
}

void run_in(const std::array<Place, 3>& places, Device& device, HostOperands& host,
            const std::function<void(const Operands&)>& run) {
  const auto stream = device.create_stream("test");
  const auto placed = [&](const HostMatrix& matrix, Place place) {
    Memory memory = device.allocate(matrix.bytes.size(), place);
    stream->copy(
        {.to = memory.get(), .from = matrix.bytes.data(), .row_bytes = matrix.bytes.size()});
    return memory;
  };
  const Memory a = placed(host.a, places[0]);
  const Memory b = placed(host.b, places[1]);
  const Memory c = placed(host.c, places[2]);
  stream->synchronize();
  run(host.over(a.get(), b.get(), c.get()));
  stream->copy({.to = host.c.bytes.data(), .from = c.get(), .row_bytes = host.c.bytes.size()});
  stream->synchronize();
}

Problem VariantCase::problem() const {
  for (const Shape& shape :
       {Shape{1024}, Shape{2048}, Shape{100'000, 3}, Shape{3, 100'000}, Shape{1024, 1, 1024}}) {
    if (shape.size() > 1 && shape.size() != operation->side_count()) continue;
    Problem problem = operation->complete(
        {operation->name(), dtype, shape, variant->reaches_host() ? Place::pinned : Place::device},
        {});
    if (variant->applies_to(operation->params(problem), bytes())) return problem;
  }
  return {};
}

std::vector<Config> VariantCase::covering_configs(const DeviceInfo& device) const {
  std::vector<Config> configs;
  if (!variant->runs_on(device)) return configs;
  std::set<std::pair<std::string, Value>> seen;
  for (const Config& config : candidates(*operation, problem(), device, {{variant->name}})) {
    const std::size_t before = seen.size();
    seen.insert(config.values.begin(), config.values.end());
    if (seen.size() > before) configs.push_back(config);
  }
  return configs;
}

std::string VariantCase::name() const {
  std::string text = operation->name() + "_" + variant->name + "_" + dtype;
  std::ranges::replace(text, '-', '_');
  return text;
}

std::vector<VariantCase> variant_cases(bool on_gpu) {
  std::vector<VariantCase> cases;
  for (const MatrixOperation* operation : matrix_operations()) {
    if (operation == &solve_operation()) continue;  // It has a matrix to vary: see solve_cases.hpp.
    if (operation == &permute_operation()) continue;  // It takes tensors: see permute_cases.hpp.
    for (const Variant& variant : operation->description().variants) {
      std::set<int> sizes;
      for (const std::string& dtype : operation->description().dtypes) {
        const VariantCase one = {operation, &variant, dtype};
        if (variant.on_gpu() == on_gpu && variant.takes(dtype) &&
            (sizes.insert(element_bytes(dtype)).second ||
             (operation == &gemm_operation() && dtype == "f16")) &&
            !one.problem().op.empty())
          cases.push_back(one);
      }
    }
  }
  return cases;
}

}  // namespace tilewright::test
