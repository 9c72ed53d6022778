// How `packed` reads its tables of rows, and loads the input's.
#pragma once

#include "kernels/permute/detail/tile.cuh"
#include "kernels/permute/detail/vector_copy.cuh"

/// Turns an input row into the aligned accesses that cover it. Those at the input's two ends may
/// reach outside its allocation, so their elements are loaded here, one by one.
__device__ __forceinline__ void cover_with_accesses(const TileParams& params, TileRow& row) {
  const int access = params.in_rows.access_bytes;
  row.shared -= row.lead * ELEMENT_BYTES;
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

/// A thread takes its rows in batches, so that the latencies of their steps overlap
/// (instruction-level parallelism). Past the last row it gets the empty one.
constexpr int batch = 2;

/// A TileRow as it is read, with its two short members in one register.
struct PackedRow {
  Index offset;
  int shared;
  int length_and_lead;

  __device__ int length() const { return unsigned(length_and_lead) >> 16; }
  __device__ int lead() const { return length_and_lead & 0xffff; }
};

/// Reads one thread's rows from a table. It counts in bytes of shared memory.
class RowReader {
 public:
  __device__ RowReader(const TileRow* table, const TileRows& rows, const RowWalk& walk)
      : next_(place_of(table + walk.first_row)),
        empty_(place_of(table + rows.count)),
        step_(rows.rows_per_pass * sizeof(TileRow)) {}

  __device__ bool has_more() const { return next_ < empty_; }

  __device__ __forceinline__ void read(PackedRow (&into)[batch]) {
#pragma unroll
    for (int k = 0; k < batch; ++k, next_ += step_) {
      // As a vector, or the compiler would spend a load on each member.
      const Vector entry = shared_at<Vector>(next_ < empty_ ? next_ : empty_);
      into[k] = {Index(1ULL * entry.word[1] << 32 | entry.word[0]), int(entry.word[2]),
                 int(entry.word[3])};
    }
  }

 private:
  __device__ static int place_of(const TileRow* row) {
    return int(row - &shared_at<TileRow>(0)) * int(sizeof(TileRow));
  }

  int next_;
  int empty_;
  int step_;
};

template <class Access>
__device__ __forceinline__ void load_rows(const TileParams& params, const TileTables& tables) {
  constexpr int per_access = sizeof(Access) / ELEMENT_BYTES;
  const TileRows& rows = params.in_rows;
  const RowWalk walk(rows, threadIdx.x);
  const int end = rows.length + per_access - 1;
  RowReader reader(tables.in_rows, rows, walk);
#pragma unroll 1
  while (reader.has_more()) {
    PackedRow row[batch];
    reader.read(row);
#pragma unroll 1
    for (int column = walk.lane * per_access; column < end; column += THREADS * per_access) {
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        if (column >= row[k].length()) continue;
        const unsigned at = column * ELEMENT_BYTES;
        copy_async(shared_at<Access>(row[k].shared + at),
                   *reinterpret_cast<const Access*>(params.in + at + row[k].offset));
      }
    }
  }
}
