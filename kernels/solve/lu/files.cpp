#include "kernels/solve/lu/files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>

#include "device/host_memory.hpp"
#include "io/file_matrix.hpp"
#include "io/files.hpp"
#include "io/matrix_market.hpp"
#include "io/npy.hpp"
#include "io/stopwatch.hpp"
#include "tilewright/error.hpp"

namespace tilewright::sparse {
namespace {

namespace fs = std::filesystem;

bool ends_in(const fs::path& path, std::string_view extension) {
  return std::ranges::equal(path.extension().string(), extension, {},
                            [](unsigned char letter) { return std::tolower(letter); });
}

MarketMatrix read_square(const fs::path& path) {
  MarketMatrix matrix = read_matrix_market(path);
  if (matrix.rows == matrix.cols) return matrix;
  throw InputError(fmt::format("{} has {} rows and {} columns: give a square matrix", path.string(),
                               matrix.rows, matrix.cols));
}

DenseVectors zeros(const fs::path& path, Index rows, Index count, Index wanted_rows) {
  if (rows != wanted_rows) {
    throw InputError(fmt::format(
        "{} is {}x{}, and the matrix has {} rows: give a column of that length for each vector",
        path.string(), rows, count, wanted_rows));
  }
  // X takes as much again.
  const double bytes =
      2.0 * sizeof(double) * static_cast<double>(rows) * static_cast<double>(count);
  if (bytes > static_cast<double>(available_host_bytes())) {
    throw InputError(fmt::format("{} is {}x{}, too large for the host's memory: split its columns",
                                 path.string(), rows, count));
  }
  return {.rows = rows, .count = count, .values = std::vector<double>(rows * count)};
}

template <class Number>
void read_as(const NpyFile& array, std::vector<double>& values) {
  constexpr Index band = 1 << 20;
  const FileMatrix file = {.file = &array.file,
                           .name = array.name,
                           .offset = array.data_offset,
                           .rows = 1,
                           .cols = std::ssize(values),
                           .element_bytes = sizeof(Number),
                           .swapped_bytes = array.header.type.big_endian ? int{sizeof(Number)} : 0};
  std::vector<Number> stored;
  for (Index first = 0; first < file.cols; first += band) {
    stored.resize(std::min(band, file.cols - first));
    file.read({0, first, 1, std::ssize(stored), stored.data(), std::ssize(stored)},
              [](std::size_t) {});
    std::ranges::copy(stored, values.begin() + first);
  }
}

DenseVectors read_npy(const fs::path& path, Index rows) {
  const NpyFile array(path);
  const auto& [type, fortran_order, shape] = array.header;
  if (shape.empty() || shape.size() > 2) {
    throw InputError(
        fmt::format("{} has {} dimensions: give a vector or a matrix", array.name, shape.size()));
  }
  const std::map<std::string, decltype(&read_as<double>)> readers = {
      {"f8", read_as<double>},        {"f4", read_as<float>},
      {"i8", read_as<std::int64_t>},  {"i4", read_as<std::int32_t>},
      {"i2", read_as<std::int16_t>},  {"i1", read_as<std::int8_t>},
      {"u8", read_as<std::uint64_t>}, {"u4", read_as<std::uint32_t>},
      {"u2", read_as<std::uint16_t>}, {"u1", read_as<std::uint8_t>},
      {"b1", read_as<std::uint8_t>}};
  const auto reader = readers.find(fmt::format("{}{}", type.kind, type.bytes));
  if (reader == readers.end()) {
    throw InputError(fmt::format("{} holds {}{}: give float64, float32 or integers", array.name,
                                 type.kind == 'c' ? "complex numbers, " : "",
                                 type.descr.substr(0, 60)));
  }
  DenseVectors vectors = zeros(path, shape[0], shape.size() == 2 ? shape[1] : 1, rows);
  vectors.flat = shape.size() == 1;
  vectors.by_vector = fortran_order || vectors.count == 1;
  reader->second(array, vectors.values);
  return vectors;
}

DenseVectors read_market(const fs::path& path, Index rows) {
  const MarketMatrix matrix = read_matrix_market(path);
  DenseVectors vectors = zeros(path, matrix.rows, matrix.cols, rows);
  for (const auto& [row, col, value] : matrix.entries) vectors.values[col * rows + row] += value;
  return vectors;
}

}  // namespace

System read_system(const SystemFiles& files) {
  const bool factored = !files.matrix;
  const fs::path& path = *(!factored ? files.matrix : files.table ? files.table : files.upper);
  MarketMatrix first = read_square(path);
  const bool triangles = factored && !files.table;
  const MarketMatrix lower = triangles ? read_square(*files.lower) : MarketMatrix();
  const std::string origin = (triangles ? files.lower->string() + " and " : "") + path.string();
  if (triangles && lower.rows != first.rows) {
    throw InputError(fmt::format("{} have {} and {} rows: give the factors of one matrix", origin,
                                 lower.rows, first.rows));
  }
  try {
    const Stopwatch wall;
    System system;
    if (factored) {
      system.lu = triangles ? lu_of_triangles(first.rows, lower.entries, first.entries)
                            : lu_of_table(first.rows, first.entries, files.form);
    } else {
      system.matrix = checked_matrix(first.rows, first.entries);
      first = {};  // The factors need its memory.
      system.lu = factor(*system.matrix);
    }
    system.factoring_seconds = wall.seconds();
    system.label = (ends_in(path, ".gz") ? path.stem() : path).stem();
    return system;
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", origin, error.what()));
  }
}

std::vector<double> DenseVectors::vector(Index number) const {
  std::vector<double> own(rows);
  for (Index row = 0; row < rows; ++row)
    own[row] = values[by_vector ? number * rows + row : row * count + number];
  return own;
}

Matrix DenseVectors::matrix() const {
  return {const_cast<double*>(values.data()), rows, count, by_vector ? rows : count, by_vector};
}

DenseVectors read_vectors(const fs::path& path, Index rows) {
  DenseVectors vectors = (ends_in(path, ".npy") ? read_npy : read_market)(path, rows);
  const auto bad = std::ranges::find_if(vectors.values, [](double x) { return !std::isfinite(x); });
  if (bad == vectors.values.end()) return vectors;
  const Index at = bad - vectors.values.begin();
  throw InputError(fmt::format("{}: row {}, column {} is {}: give finite numbers", path.string(),
                               (vectors.by_vector ? at % rows : at / vectors.count) + 1,
                               (vectors.by_vector ? at / rows : at % vectors.count) + 1, *bad));
}

void require_vectors_name(const fs::path& path) {
  if (ends_in(path, ".npy") || ends_in(path, ".mtx")) return;
  throw InputError(fmt::format("{} names no format: end it in .mtx or .npy", path.string()));
}

void write_vectors(const fs::path& path, const DenseVectors& vectors) {
  if (ends_in(path, ".mtx")) {
    std::vector<double> by_vector;
    for (Index i = 0; vectors.rows > 0 && i < vectors.count; ++i)
      std::ranges::copy(vectors.vector(i), std::back_inserter(by_vector));
    replace_file(path, matrix_market_text(vectors.rows, vectors.count, by_vector));
    return;
  }
  const std::string preamble =
      npy_preamble({parse_npy_type("'<f8'"), vectors.by_vector && vectors.count > 1,
                    vectors.flat ? Shape{vectors.rows} : Shape{vectors.rows, vectors.count}});
  const std::string_view data(reinterpret_cast<const char*>(vectors.values.data()),
                              vectors.values.size() * sizeof(double));
  replace_file(path, {preamble, data});
}

double backward_error(const Lu& lu, const std::optional<Columns>& matrix, const DenseVectors& b,
                      const DenseVectors& x) {
  const Index count = b.rows == 0 ? 0 : b.count;
  double largest = 0;
#pragma omp parallel for reduction(max : largest) if (count > 1)
  for (Index i = 0; i < count; ++i) {
    largest = std::max(largest, matrix ? backward_error(*matrix, b.vector(i), x.vector(i))
                                       : backward_error(lu, b.vector(i), x.vector(i)));
  }
  return largest;
}

}  // namespace tilewright::sparse
