#pragma once

#include "kernels/embedded.hpp"
#include "runtime/core/matrix_operation.hpp"

namespace tilewright {

const MatrixOperation& transpose_operation();
const MatrixOperation& transpose_inplace_operation();
const MatrixOperation& permute_operation();
const MatrixOperation& gemm_operation();
/// `map` with the built-in function.
const MatrixOperation& map_operation();
/// `solve` with the matrix of a generated power network.
const MatrixOperation& solve_operation();

inline std::vector<const MatrixOperation*> matrix_operations() {
  return {&transpose_operation(), &transpose_inplace_operation(),
          &gemm_operation(),      &map_operation(),
          &solve_operation(),     &permute_operation()};
}

inline Operations operations() {
  const std::vector<const MatrixOperation*> all = matrix_operations();
  return {all.begin(), all.end()};
}

/// For an unknown name, throws an InputError that lists the operations.
inline const MatrixOperation& find_matrix_operation(std::string_view name) {
  return dynamic_cast<const MatrixOperation&>(find_operation(operations(), name));
}

}  // namespace tilewright
