// The emulator has no caches.
#pragma once

#include "kernels/gemm/detail/async_copy.cuh"

inline void cp_async_cached(void* shared, const void* global, int valid) {
  cp_async<16>(shared, global, valid);
}

inline void cp_async_streamed(void* shared, const void* global, int valid, bool /*read_once*/) {
  cp_async<16>(shared, global, valid);
}
