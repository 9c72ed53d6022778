// A write-only array is not uploaded, so its download would overwrite any element that the kernel
// left alone. To rule that out, each store also sets marks: a bit for every byte of the slab's
// window. This kernel then looks for a gap in them. The host shares the arithmetic.
#pragma once

#include "runtime/core/both_sides.cuh"

namespace tilewright {

/// A word of marks covers an aligned piece of the window, so no aligned access spans two words.
inline constexpr int bytes_for_each_word = 32;

struct WindowMarks {
  const unsigned* words;
  long long lead;   ///< How far into its piece the window starts.
  long long bytes;  ///< Of the window.

  TILEWRIGHT_BOTH_SIDES long long word_count() const {
    return (lead + bytes + bytes_for_each_word - 1) / bytes_for_each_word;
  }

  /// The offset in the window of the first byte that this word has no mark for, or -1.
  TILEWRIGHT_BOTH_SIDES long long gap_in(long long word) const {
    const unsigned unmarked = ~words[word];
    for (int bit = 0; bit < bytes_for_each_word && unmarked >> bit != 0; ++bit) {
      const long long offset = word * bytes_for_each_word + bit - lead;
      if ((unmarked >> bit & 1) != 0 && offset >= 0 && offset < bytes) return offset;
    }
    return -1;
  }
};

struct GapSearch {
  WindowMarks marks;
  unsigned long long first;  ///< The window's address, as the user's kernel sees it.
  void* record;              ///< Gets the address of any one gap.
};

}  // namespace tilewright

#ifdef __CUDACC__
extern "C" __global__ void find_gap(tilewright::GapSearch search) {
  const long long stride = gridDim.x * blockDim.x;
  for (long long word = blockIdx.x * blockDim.x + threadIdx.x; word < search.marks.word_count();
       word += stride) {
    const long long gap = search.marks.gap_in(word);
    if (gap < 0) continue;
    *static_cast<unsigned long long*>(search.record) = search.first + gap;
    return;
  }
}
#endif
