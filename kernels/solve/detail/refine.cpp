#include "kernels/solve/detail/refine.hpp"

#include <algorithm>
#include <vector>

namespace tilewright::detail {
namespace {

bool host_can_read(const Device& device, const Matrix& matrix) {
  if (!device.info().is_gpu()) return true;
  const Access access = device.access_to(matrix.data, span_bytes(matrix, sizeof(double)));
  return access == Access::mapped || access == Access::staged;
}

/// Both have one shape and one order. It returns when the copy is done.
void copy(const Matrix& to, const Matrix& from, Stream& stream) {
  const Matrix stored = as_stored(from);
  stream.copy({.to = to.data,
               .from = from.data,
               .row_bytes = sizeof(double) * stored.cols,
               .rows = static_cast<std::size_t>(stored.rows),
               .to_pitch = sizeof(double) * to.stride,
               .from_pitch = sizeof(double) * from.stride});
  stream.synchronize();
}

Matrix panel_of(Matrix vectors, Index first, Index count) {
  vectors.data = address_of<double>(vectors, 0, first);
  vectors.cols = std::min(count, vectors.cols - first);
  return vectors;
}

/// A dense copy of the panel, which lives in `buffer`.
Matrix download(const Matrix& panel, std::vector<double>& buffer, Stream& stream) {
  buffer.resize(elements(panel));
  const Matrix on_host = {buffer.data(), panel.rows, panel.cols, as_stored(panel).cols,
                          panel.column_major};
  copy(on_host, panel, stream);
  return on_host;
}

}  // namespace

double refine_on_host(const sparse::ForwardError& error, const Matrix& b, const Matrix& x,
                      Device& device, Stream& stream, std::size_t panel_bytes) {
  stream.synchronize();
  const bool copies_b = !host_can_read(device, b);
  const bool copies_x = !host_can_read(device, x);
  const Index width =
      copies_b || copies_x ? std::max<Index>(panel_bytes / sizeof(double) / x.rows, 1) : x.cols;
  std::vector<double> b_buffer;
  std::vector<double> x_buffer;
  double bound = 0;
  for (Index first = 0; first < x.cols; first += width) {
    const Matrix b_panel = panel_of(b, first, width);
    const Matrix x_panel = panel_of(x, first, width);
    const Matrix host_b = copies_b ? download(b_panel, b_buffer, stream) : b_panel;
    const Matrix host_x = copies_x ? download(x_panel, x_buffer, stream) : x_panel;
    bound = std::max(bound, error.after_refining(host_b, host_x));
    if (copies_x) copy(x_panel, host_x, stream);
  }
  return bound;
}

}  // namespace tilewright::detail
