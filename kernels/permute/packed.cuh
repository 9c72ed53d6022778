// Step 3: aligned, vectorized loads, and small elements packed into words for the stores.
//
// `tiled` spends its instructions on single elements. Here a row is loaded as the aligned vectors
// that cover it. The host pads the shared tile so that each of its strides equals the input's
// modulo 16. So a vector that is aligned in global memory is aligned in the tile too, however odd
// the shape, and nothing has to be shifted. Each thread then gathers an aligned word of the output.
//
// The elements of a row must be adjacent, in both tensors.
#include "kernels/permute/detail/packed_rows.cuh"

#if ELEMENT_BYTES < 4

using Word = unsigned;
constexpr int per_word = sizeof(Word) / ELEMENT_BYTES;
constexpr int bits = 8 * ELEMENT_BYTES;

/// Gathers the same word of any output row from shared memory. Lanes whose loads would have a bank
/// conflict take their elements in rotated orders, which the last byte permutation undoes.
struct Gather {
  int offsets[per_word];
  unsigned selector;

  __device__ Gather(const TileParams& params, const TileTables& tables, unsigned lane) {
    const unsigned rotation = (lane >> params.rotation_shift) % per_word;
    selector = 0x54105410U << bits / 2 * rotation >> 16;
    const unsigned last = params.out_rows.segment_length - 1;
#pragma unroll
    for (int i = 0; i < per_word; ++i) {
      const unsigned column = lane * per_word + (i + rotation) % per_word;
      offsets[i] = tables.columns[column < last ? column : last];
    }
  }

  __device__ __forceinline__ Word operator()(int row) const {
    Word halves[2] = {};
#pragma unroll
    for (int i = 0; i < per_word; ++i)
      halves[2 * i / per_word] += Word{shared_at<Element>(row + offsets[i])} << bits * i % 16;
    return __byte_perm(halves[0], halves[1], selector);
  }
};

/// The stores are bound by integer instructions. So an output row's entry gets a form that they can
/// use with no unpacking: `offset` is that of its first whole word, `lead` counts its own bits
/// before that, and `length` its elements from there on, which may be negative.
__device__ inline void start_at_whole_word(TileRow& row) {
  if (row.lead == 0) return;
  const int elements = per_word - row.lead;
  row.offset += sizeof(Word);
  row.lead = elements * bits;
  row.length -= elements;
}

/// If rows are `Skewed`, a thread gets the bytes that it lacks from the next lane, by a shuffle and
/// a funnel shift. A warp's last lane is then only a halo: it repeats the next warp's first.
template <bool Skewed>
__device__ __forceinline__ void store_rows(const TileParams& params, const TileTables& tables) {
  const TileRows& rows = params.out_rows;
  const RowWalk walk(rows, Skewed ? threadIdx.x - threadIdx.x / warp_size : threadIdx.x);
  const Gather gather(params, tables, walk.lane);
  const unsigned column = walk.lane * per_word;
  const bool is_halo = Skewed && threadIdx.x % warp_size == warp_size - 1;
  // These two are shifted so that they can be compared with `length_and_lead` without unpacking it.
  const int start = column << 16;
  const int end = (is_halo ? 0x7fff : column + per_word) << 16;
  unsigned char* const to = params.out + column * ELEMENT_BYTES;
  RowReader reader(tables.out_rows, rows, walk);
#pragma unroll 1
  for (int done = 0; done < rows.count; done += batch * rows.rows_per_pass) {
    PackedRow row[batch];
    Word word[batch];
    reader.read(row);
    // A thread that is past the end of a row gathers from anywhere, which spares it a branch.
#pragma unroll
    for (int k = 0; k < batch; ++k)
      word[k] = gather(start < row[k].length_and_lead ? row[k].shared : params.tile_at);
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      if constexpr (Skewed) {
        // The shift uses only the lowest five bits of its count.
        const Word next = __shfl_down_sync(0xffffffff, word[k], 1);
        word[k] = __funnelshift_r(word[k], next, row[k].length_and_lead);
      }
      if (end <= row[k].length_and_lead) *reinterpret_cast<Word*>(to + row[k].offset) = word[k];
    }
  }
}

/// Stores the elements before each row's first whole word, and after its last.
__device__ __forceinline__ void store_ends(const TileParams& params, const TileTables& tables) {
  constexpr int lanes = 2 * per_word;
  const int place = threadIdx.x % per_word;
  const bool at_end = threadIdx.x % lanes >= per_word;
#pragma unroll 1
  for (int i = threadIdx.x / lanes; i < params.out_rows.count; i += THREADS / lanes) {
    const TileRow row = tables.out_rows[i];
    const int lead = row.lead / bits;
    const int length = static_cast<short>(row.length);
    const int in_words = length & -per_word;
    const int at = place + (at_end ? in_words : -lead);  // From the first whole word.
    if (at < length && (at_end ? in_words >= 0 : at < 0)) {
      reinterpret_cast<Element*>(params.out + row.offset)[at] =
          shared_at<Element>(row.shared + tables.columns[lead + at]);
    }
  }
}

#else

// An element of four bytes or more is a word by itself, so rows have no partial words.
using Word = Element;
constexpr int per_word = 1;

__device__ inline void start_at_whole_word(TileRow&) {}
__device__ inline void store_ends(const TileParams&, const TileTables&) {}

/// If rows are `Skewed`, the lanes move back to the start of each row's first sector, so that no
/// two warps write parts of one sector.
template <bool Skewed>
__device__ __forceinline__ void store_rows(const TileParams& params, const TileTables& tables) {
  const TileRows& rows = params.out_rows;
  const RowWalk walk(rows, threadIdx.x);
  const unsigned last = rows.segment_length - 1;
  unsigned char* const to = params.out + walk.lane * ELEMENT_BYTES;
  RowReader reader(tables.out_rows, rows, walk);
#pragma unroll 1
  while (reader.has_more()) {
    PackedRow row[batch];
    Word word[batch];
    bool inside[batch];
    reader.read(row);
    // A thread that is outside a row loads from anywhere, which spares it a branch.
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      const unsigned column = walk.lane - (Skewed ? row[k].lead() : 0);
      inside[k] = column < row[k].length();
      word[k] = shared_at<Word>((inside[k] ? row[k].shared : params.tile_at) +
                                tables.columns[column < last ? column : last]);
    }
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      if (inside[k]) *reinterpret_cast<Word*>(to + row[k].offset) = word[k];
    }
  }
}

#endif

extern "C" __global__ void __launch_bounds__(THREADS) permute_packed(const TileParams params) {
  const TileTables tables(params);
  tables.fill_rows(
      params, [&](TileRow& row) { cover_with_accesses(params, row); },
      [](TileRow& row) { start_at_whole_word(row); });
  __syncthreads();

  // Padding by whole vectors reaches only every fourth bank. Where the gathers of small elements
  // would suffer from that, the host asks for loads of words, and pads by those.
  if (per_word > 1 && params.in_rows.access_bytes == sizeof(Word)) {
    load_rows<Word>(params, tables);
  } else {
    load_rows<Vector>(params, tables);
  }
  tables.fill_columns(params);  // While the loads are in flight.
  cp_async_wait_block();

  params.out_rows.skewed ? store_rows<true>(params, tables) : store_rows<false>(params, tables);
  if (params.has_partial_words) store_ends(params, tables);
}
