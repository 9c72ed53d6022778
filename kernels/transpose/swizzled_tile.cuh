// A tile that is loaded in squares, turned in registers, and held as rows of the output.
#pragma once

#include "kernels/transpose/vector.cuh"

template <int Rows, int Cols>
class SwizzledTile {
 public:
  static constexpr int down = Rows / per_vector;  ///< In squares, or vectors of the output.
  static constexpr int across = Cols / per_vector;
  /// Enough that each thread has four loads in flight.
  static constexpr int squares_per_thread = per_vector >= 4 ? 1 : 4 / per_vector;
  static constexpr int vectors_per_thread = squares_per_thread * per_vector;
  static constexpr int threads = down * across / squares_per_thread;

  /// Where a thread's squares start in the tile. A warp's lanes lie side by side.
  __device__ static int row_of(int thread, int square) {
    return (thread / across + square * (threads / across)) * per_vector;
  }
  __device__ static int col_of(int thread) { return thread % across * per_vector; }

  /// Eight lanes fill the banks with a vector each. Here they hold the same part of columns that
  /// are a square apart, and the XOR gives each lane banks of its own. Unlike padding, it keeps
  /// every vector aligned and wastes no memory.
  __device__ Vector& at(unsigned col, unsigned vector) {
    return vectors_[col][vector ^ (col / per_vector % 8)];
  }

  __device__ __forceinline__ void put(const Square (&held)[squares_per_thread], int thread) {
#pragma unroll
    for (int square = 0; square < squares_per_thread; ++square) {
#pragma unroll
      for (int i = 0; i < per_vector; ++i)
        at(col_of(thread) + i, row_of(thread, square) / per_vector) = column_of(held[square], i);
    }
  }

  /// These two need a matrix whose rows are whole, aligned vectors, and as many as fill squares.
  template <class T>
  __device__ __forceinline__ void load(const View<T>& matrix, Corner corner, int thread) {
    Square held[squares_per_thread] = {};
#pragma unroll
    for (int square = 0; square < squares_per_thread; ++square) {
      const Index row = corner.row + row_of(thread, square);
      const Index col = corner.col + col_of(thread);
      if (!matrix.contains(row, col)) continue;
#pragma unroll
      for (int i = 0; i < per_vector; ++i)
        held[square].row[i] = reinterpret_cast<const Vector&>(matrix(row + i, col));
    }
    put(held, thread);
  }

  __device__ __forceinline__ void store(const View<Element>& matrix, Corner corner, int thread) {
    const int vector = thread % down;
    const Index col = corner.col + vector * per_vector;
    if (col >= matrix.cols) return;
#pragma unroll
    for (int pass = 0; pass < vectors_per_thread; ++pass) {
      const int row = thread / down + pass * (threads / down);
      if (corner.row + row < matrix.rows)
        reinterpret_cast<Vector&>(matrix(corner.row + row, col)) = at(row, vector);
    }
  }

 private:
  Vector vectors_[Cols][down];
};
