#include "support/npy_files.hpp"

#include <fmt/format.h>

#include <fstream>

#include "io/files.hpp"
#include "support/support.hpp"

namespace tilewright::test {

std::string npy_dictionary(std::string_view descr, std::string_view shape, bool fortran_order) {
  return fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': {}, }}", descr,
                     fortran_order ? "True" : "False", shape);
}

void save_npy(const std::string& name, const std::string& dictionary, std::string_view data,
              int version) {
  std::ofstream file(scratch() / name);
  file << "\x93NUMPY" << static_cast<char>(version) << '\0';
  for (int i = 0; i < (version == 1 ? 2 : 4); ++i)
    file << static_cast<char>((dictionary.size() + 1) >> (8 * i));
  file << dictionary << '\n' << data;
}

void save_npy(const std::string& name, std::string_view descr, const HostMatrix& matrix,
              bool fortran_order) {
  const std::string shape = fmt::format("({}, {})", fortran_order ? matrix.cols : matrix.rows,
                                        fortran_order ? matrix.rows : matrix.cols);
  save_npy(name, npy_dictionary(descr, shape, fortran_order), bytes_of(matrix));
}

SavedNpy load_npy(const std::string& name) {
  const std::string contents = read_file(scratch() / name);
  const std::size_t start = contents.at(6) == 1 ? 10 : 12;
  const std::size_t end = contents.find('\n', start);
  return {contents.substr(start, contents.rfind('}', end) + 1 - start), contents.substr(end + 1)};
}

}  // namespace tilewright::test
