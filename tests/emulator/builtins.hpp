// What the emulator provides to a kernel. Kernels read this file too, and standard headers would
// slow each of their compilations, so it includes none.
#pragma once

namespace tilewright::test {

struct Dimension {
  unsigned x = 0;
};

struct Builtins {
  Dimension thread_idx;
  Dimension block_idx;
  Dimension block_dim;
  Dimension grid_dim;
  void (*sync_threads)() = nullptr;
  unsigned long long (*shuffle)(unsigned mask, unsigned long long bits, unsigned lane) = nullptr;
};

}  // namespace tilewright::test
