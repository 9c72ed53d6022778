// Step 3: aligned, vectorized loads, and small elements packed into words for the stores.
//
// `tiled` spends its instructions on single elements. Here a row is loaded as the aligned vectors
// that cover it. The host pads the shared tile so that each of its strides equals the input's
// modulo 16. So a vector that is aligned in global memory is aligned in the tile too, however odd
// the shape, and nothing has to be shifted. Each thread then gathers an aligned word of the output.
//
// The elements of a row must be adjacent, in both tensors.
#include "kernels/permute/detail/tile.cuh"
#include "kernels/permute/detail/vector_copy.cuh"

#if ELEMENT_BYTES < 4
using Word = unsigned;
#else
using Word = Element;
#endif
constexpr int per_word = sizeof(Word) / ELEMENT_BYTES;

/// The vectors at the input's two ends may reach outside its allocation. So the elements in those
/// are loaded one by one, and taken off their row.
__device__ __forceinline__ void load_outside_vectors(const TileParams& params, TileRow& row) {
  const int access = params.in_rows.access_bytes;
  const auto copy = [&](int begin, int end) {
#pragma unroll 1
    for (int at = begin; at < end; at += ELEMENT_BYTES)
      shared_at<Element>(row.shared + at) =
          *reinterpret_cast<const Element*>(params.in + row.offset + at);
  };
  int begin = row.lead * ELEMENT_BYTES;
  int end = begin + row.length * ELEMENT_BYTES;
  if (row.length > 0 && row.offset < params.in_begin) {
    copy(begin, end < access ? end : access);
    row.offset += access;
    row.shared += access;
    begin = 0;
    end -= access;
  }
  const int last = (end - 1) & -access;
  if (end > begin && row.offset + last + access > params.in_end) {
    copy(last > begin ? last : begin, end);
    end = last;
  }
  row.lead = 0;
  row.length = end > begin ? end / ELEMENT_BYTES : 0;
}

template <class Access>
__device__ __forceinline__ void load(const TileParams& params, const TileTables& tables) {
  constexpr int per_access = sizeof(Access) / ELEMENT_BYTES;
  const TileRows& rows = params.in_rows;
  const RowWalk walk(rows);
  const int end = rows.length + per_access - 1;
  for (int column = walk.lane * per_access; column < end; column += rows.lanes.value * per_access) {
    const unsigned char* const from = params.in + column * ELEMENT_BYTES;
#pragma unroll 4
    for (int i = walk.first_row; i < rows.count; i += rows.rows_per_pass) {
      const TileRow row = tables.in_rows[i];
      if (column >= row.length) continue;
      copy_async(shared_at<Access>(row.shared + column * ELEMENT_BYTES),
                 *reinterpret_cast<const Access*>(from + row.offset));
    }
  }
}

#if ELEMENT_BYTES < 4
/// Where one thread finds the elements of its word, in any row of the output.
///
/// A row that starts `lead` elements past a word moves all words back by as many columns, so a word
/// takes its elements from the thread's own columns or from those just before them. Lanes whose
/// loads would meet in a bank take their elements in rotated orders, and rotate the word back.
struct Gather {
  int own[per_word];
  int before[per_word];
  int rotation;

  __device__ __forceinline__ Gather(const TileParams& params, const TileTables& tables, int lane)
      : rotation((lane >> params.rotation_shift) % per_word) {
    const int last = params.out_rows.segment_length - 1;
    const auto offset_of = [&](int column) {
      return tables.columns[column < 0 ? 0 : column < last ? column : last];
    };
#pragma unroll
    for (int i = 0; i < per_word; ++i) {
      own[i] = offset_of(lane * per_word + (i + rotation) % per_word);
      before[i] = offset_of((lane - 1) * per_word + (i + rotation) % per_word);
    }
  }

  __device__ __forceinline__ unsigned operator()(int row, int lead) const {
    unsigned parts[per_word];
#pragma unroll
    for (int i = 0; i < per_word; ++i) {
      const bool is_own = lead < per_word - (i + rotation) % per_word;
      parts[i] = shared_at<Element>(row + (is_own ? own[i] : before[i]));
    }
    unsigned word = parts[0];
#pragma unroll
    for (int i = 1; i < per_word; ++i) word += parts[i] << (32 / per_word * i);
    return __funnelshift_r(word, word, -(rotation + lead) * (32 / per_word));
  }
};
#endif

/// Unless the rows are `Skewed`, all have one lead, and the compiler hoists what follows from it.
template <bool Skewed>
__device__ __forceinline__ void store(const TileParams& params, const TileTables& tables) {
  const TileRows& rows = params.out_rows;
  const RowWalk walk(rows);
  const int first_lead = tables.out_rows[0].lead;
  unsigned char* const to = params.out + walk.lane * sizeof(Word);
#if ELEMENT_BYTES < 4
  const Gather gather(params, tables, walk.lane);
#else
  const int own_column = walk.lane - first_lead;
  const int own = unsigned(own_column) < rows.segment_length ? tables.columns[own_column] : 0;
#endif
#pragma unroll 4
  for (int i = walk.first_row; i < rows.count; i += rows.rows_per_pass) {
    const TileRow row = tables.out_rows[i];
    const int lead = Skewed ? row.lead : first_lead;
    const int column = walk.lane * per_word - lead;
    if (column < 0 || column + per_word > row.length) continue;
#if ELEMENT_BYTES < 4
    const Word word = gather(row.shared, lead);
#else
    const Word word = shared_at<Word>(row.shared + (Skewed ? tables.columns[column] : own));
#endif
    *reinterpret_cast<Word*>(to + row.offset) = word;
  }
}

/// Stores the elements before each row's first whole word, and after its last.
__device__ __forceinline__ void store_ends(const TileParams& params, const TileTables& tables) {
  constexpr int lanes = 2 * per_word;
  const int place = threadIdx.x % per_word;
  const bool at_end = threadIdx.x % lanes >= per_word;
  for (int i = threadIdx.x / lanes; i < params.out_rows.count; i += THREADS / lanes) {
    const TileRow row = tables.out_rows[i];
    const int word = at_end ? (row.lead + row.length) / per_word : 0;
    const int column = word * per_word + place - row.lead;
    const bool is_partial = at_end ? word > 0 || row.lead == 0 : row.lead > 0;
    if (is_partial && column >= 0 && column < row.length) {
      reinterpret_cast<Element*>(params.out + row.offset)[row.lead + column] =
          shared_at<Element>(row.shared + tables.columns[column]);
    }
  }
}

extern "C" __global__ void __launch_bounds__(THREADS) permute_packed(const TileParams params) {
  const TileCorner corner(params);
  const TileTables tables(params);
  const int access = params.in_rows.access_bytes;
  const int origin =
      params.tile_at + (tilewright::bytes_past(params.in + corner.in, 16) & (access - 1));
  for (int i = threadIdx.x; i < params.in_rows.count; i += THREADS) {
    TileRow row = locate_row(params.in_rows, i, corner, params.in, corner.in, origin);
    row.shared -= row.lead * ELEMENT_BYTES;
    load_outside_vectors(params, row);
    tables.in_rows[i] = row;
  }
  __syncthreads();

  // Padding by whole vectors reaches only every fourth bank. Where the gathers of small elements
  // would suffer from that, the host asks for loads of words, and pads by those.
  if (per_word > 1 && access == sizeof(Word)) {
    load<Word>(params, tables);
  } else {
    load<Vector>(params, tables);
  }
  tables.fill_for_output(params, corner, origin);
  cp_async_wait_block();

  params.out_rows.skewed ? store<true>(params, tables) : store<false>(params, tables);
  if (per_word > 1 && params.has_partial_words) store_ends(params, tables);
}
