#include "runtime/core/matrix.hpp"

#include <fmt/format.h>

#include <cstdint>
#include <utility>

#include "runtime/core/alignment.cuh"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

/// A matrix as runs of bytes.
struct Rows {
  Index start;
  Index count;
  Index width;
  Index pitch;

  Rows(const Matrix& matrix, int element_bytes)
      : start(reinterpret_cast<std::intptr_t>(matrix.data)),
        count(matrix.rows),
        width(matrix.cols * element_bytes),
        pitch(matrix.stride * element_bytes) {}

  Index end() const { return start + (count - 1) * pitch + width; }

  bool touch(Index from, Index to) const {
    const Index first_ending_later = from < start + width ? 0 : (from - start - width) / pitch + 1;
    return first_ending_later < count && start + first_ending_later * pitch < to;
  }
};

}  // namespace

bool rows_aligned(const Matrix& matrix, int element_bytes) {
  return bytes_past(matrix.data, 16) == 0 && matrix.stride * element_bytes % 16 == 0;
}

void require_well_formed(const Matrix& matrix, std::string_view name, int element_bytes) {
  const auto refuse = [&](const std::string& fault) {
    throw InputError(fmt::format("{} ({}x{}) {}", name, matrix.rows, matrix.cols, fault));
  };
  if (matrix.rows < 0 || matrix.cols < 0) refuse("has a negative side");
  if (matrix.stride < matrix.cols) {
    refuse(fmt::format("has a row stride of {}, shorter than its rows", matrix.stride));
  }
  if (static_cast<double>(matrix.rows) * static_cast<double>(matrix.stride) * element_bytes >
      0x1p56) {
    refuse("is larger than any address space");
  }
  if (matrix.data == nullptr && elements(matrix) > 0) refuse("has a null pointer for its data");
}

bool overlap(const Matrix& first, const Matrix& second, int element_bytes) {
  if (elements(first) == 0 || elements(second) == 0) return false;
  Rows early(first, element_bytes);
  Rows late(second, element_bytes);
  if (late.start < early.start) std::swap(early, late);
  if (early.end() <= late.start) return false;

  // At equal pitches the pattern repeats with each row, so only the later matrix's first row needs
  // testing.
  const Index rows_to_try = early.pitch == late.pitch ? 1 : late.count;
  for (Index row = 0; row < rows_to_try; ++row) {
    const Index from = late.start + row * late.pitch;
    if (early.touch(from, from + late.width)) return true;
  }
  return false;
}

}  // namespace tilewright
