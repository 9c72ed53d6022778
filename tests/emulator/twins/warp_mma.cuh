// Emulates mma.sync and ldmatrix with the fragment layouts of the PTX manual. Lanes write their
// fragments to a shared table, and a shuffle serves as the warp's barrier.
#pragma once

#include "kernels/gemm/detail/real.cuh"

#if ELEMENT_BYTES == 2
using Half = Element;
#else
using Half = _Float16;
#endif

struct Table {
  double a[16][16];
  double b[8][16];
  const Element* rows[warp_size];
};

inline Table tables[8];

inline void meet() { __shfl_sync(0xffffffff, 0, 0); }

inline double number(const double* words, int i) { return words[i]; }
inline double number(const unsigned* words, int i) {
  return float(reinterpret_cast<const Half*>(words)[i]);
}

template <class Sum, class Word>
void multiply_fragments(Sum (&acc)[4], const Word (&a)[4], const Word (&b)[2]) {
  constexpr int per_word = sizeof(Word) == sizeof(unsigned) ? 2 : 1;
  Table& table = tables[threadIdx.x / warp_size];
  const int group = threadIdx.x % warp_size / 4;
  const int member = threadIdx.x % 4;
  for (int i = 0; i < 4 * per_word; ++i) {
    const int word = i / per_word;
    const int k = member * per_word + i % per_word;
    table.a[group + word % 2 * 8][word / 2 * 4 * per_word + k] = number(a, i);
    if (word < 2) table.b[group][word * 4 * per_word + k] = number(b, i);
  }
  meet();
  for (int i = 0; i < 4; ++i) {
    for (int k = 0; k < 8 * per_word; ++k)
      acc[i] += table.a[group + i / 2 * 8][k] * table.b[2 * member + i % 2][k];
  }
  meet();
}

inline void mma_sync(double (&acc)[4], const double (&a)[4], const double (&b)[2]) {
  multiply_fragments(acc, a, b);
}
inline void mma_sync(float (&acc)[4], const unsigned (&a)[4], const unsigned (&b)[2]) {
  multiply_fragments(acc, a, b);
}

template <bool Transpose>
void ldmatrix_x4(unsigned (&words)[4], const Element* row) {
  Table& table = tables[threadIdx.x / warp_size];
  if (reinterpret_cast<unsigned long>(row) % 16 != 0) __builtin_trap();
  table.rows[threadIdx.x % warp_size] = row;
  meet();
  for (int i = 0; i < 8; ++i) {
    const int group = threadIdx.x % warp_size / 4;
    const int place = threadIdx.x % 4 * 2 + i % 2;
    reinterpret_cast<Element*>(words)[i] =
        table.rows[i / 2 * 8 + (Transpose ? place : group)][Transpose ? group : place];
  }
  meet();
}
