#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "device/device.hpp"
#include "device/gpu_kernel.hpp"
#include "runtime/core/matrix.hpp"

namespace tilewright {

/// Part of a row, in host memory.
struct Segment {
  Index row;
  Index col;
  Index count;
  std::byte* data;
};

/// A dense matrix for checking a variant, in any place, with poisoned guard zones at both ends.
class GuardedMatrix {
 public:
  static constexpr unsigned char poison_byte = 0xff;  // A NaN in every floating-point type.

  /// It starts out poisoned. Each `position` in the argument list has its own NaN for guards. With
  /// equal guards, a copy that overruns both its source and its target would leave no trace.
  GuardedMatrix(const Matrix& shape, int element_bytes, Place place, Device& device,
                std::size_t position);

  const Matrix& matrix() const { return matrix_; }

  void poison();
  bool guards_intact();
  /// It covers the guards too, and is computed where the data lies, at the speed of that memory.
  std::uint64_t checksum();

  /// Both call `visit` once for each segment, from many threads at a time.
  using Visitor = std::function<void(const Segment&)>;
  void write(const Visitor& visit);
  void read(const Visitor& visit);

  /// From now on visitors see it as one long row, so that short rows do not each cost a call.
  void visit_as_one_row() { visited_cols_ = elements(matrix_); }

 private:
  void visit_bands(const Visitor& visit, bool writing);
  void visit_band(const Visitor& visit, Index first, Index count, std::byte* data) const;

  Device& device_;
  int element_bytes_;
  std::size_t bytes_;
  std::size_t guarded_bytes_;  ///< With both guards, and rounded up to whole words.
  std::vector<unsigned char> guard_;
  Memory memory_;
  Matrix matrix_;
  Index visited_cols_ = matrix_.cols;
  Memory staging_;  ///< Only where the host cannot reach the matrix.
  std::optional<GpuKernel> checksum_kernel_;
  std::unique_ptr<Stream> stream_;
};

}  // namespace tilewright
