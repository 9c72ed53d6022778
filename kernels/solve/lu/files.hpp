// A solve's matrices and vectors in files. Whatever reads throws an InputError that names the file.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "kernels/solve/lu/sparse.hpp"

namespace tilewright::sparse {

/// Either `matrix`, or `table`, or both `lower` and `upper`.
struct SystemFiles {
  std::optional<std::filesystem::path> matrix{};
  std::optional<std::filesystem::path> table{};
  TableForm form = TableForm::lu;
  std::optional<std::filesystem::path> lower{};
  std::optional<std::filesystem::path> upper{};
};

struct System {
  Lu lu;
  std::optional<Columns> matrix{};  ///< Unless the user brought the factors.
  std::string label{};              ///< The stem of its file.
  double factoring_seconds = 0;
};

System read_system(const SystemFiles& files);

/// Right-hand sides or solutions, one vector after another or else row by row.
struct DenseVectors {
  Index rows = 0;
  Index count = 0;
  bool by_vector = true;
  bool flat = false;  ///< It came from an array of one dimension.
  std::vector<double> values{};

  std::vector<double> vector(Index number) const;
  /// With a vector in each column.
  Matrix matrix() const;
};

/// From a `.npy` file of real numbers, or else from a Matrix Market file. They must have that many
/// rows, and be finite.
DenseVectors read_vectors(const std::filesystem::path& path, Index rows);

/// Throws InputError unless the name ends in .mtx or .npy.
void require_vectors_name(const std::filesystem::path& path);
void write_vectors(const std::filesystem::path& path, const DenseVectors& vectors);

/// The largest backward error among the vectors. Without a matrix, it is that of L U.
double backward_error(const Lu& lu, const std::optional<Columns>& matrix, const DenseVectors& b,
                      const DenseVectors& x);

}  // namespace tilewright::sparse
