// `.npy` files in the scratch folder, made and read without the code under test.
#pragma once

#include <string>
#include <string_view>

#include "kernels/host_matrix.hpp"

namespace tilewright::test {

std::string npy_dictionary(std::string_view descr, std::string_view shape,
                           bool fortran_order = false);
void save_npy(const std::string& name, const std::string& dictionary, std::string_view data,
              int version = 1);
/// The matrix must have no gaps. In Fortran order, the file holds its transpose.
void save_npy(const std::string& name, std::string_view descr, const HostMatrix& matrix,
              bool fortran_order = false);

struct SavedNpy {
  std::string dictionary;
  std::string data;
};

SavedNpy load_npy(const std::string& name);

inline std::string bytes_of(const HostMatrix& matrix) {
  return {matrix.bytes.begin(), matrix.bytes.end()};
}

}  // namespace tilewright::test
