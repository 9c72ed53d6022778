#pragma once

#include <vector>

#include "kernels/solve/detail/table.cuh"

namespace tilewright::sparse {

/// A square matrix in compressed sparse column (CSC) form, at 12 bytes for each nonzero. It is
/// built one column after another.
class Columns {
 public:
  /// One column's nonzeros. It yields Terms, whose index is the row.
  struct Column {
    struct Iterator {
      Term operator*() const { return {*value, *row}; }
      void operator++() { ++value, ++row; }
      bool operator!=(const Iterator& other) const { return row != other.row; }

      const double* value;
      const int* row;
    };

    Iterator begin() const { return first; }
    Iterator end() const { return last; }
    Index size() const { return last.row - first.row; }
    bool empty() const { return size() == 0; }

    Iterator first;
    Iterator last;
  };

  /// Throws OutOfMemory if the host has no room for that many.
  void reserve(Index columns, Index nonzeros);
  void add(const Term& term) {
    values_.push_back(term.weight);
    rows_.push_back(term.index);
  }
  void end_column() { starts_.push_back(nonzeros()); }

  int size() const { return static_cast<int>(starts_.size()) - 1; }
  Index nonzeros() const { return std::ssize(rows_); }
  Column operator[](Index col) const { return {at(starts_[col]), at(starts_[col + 1])}; }
  double diagonal_at(int col) const;
  /// One for each column.
  std::vector<double> largest_magnitudes() const;

  /// Replaces each value by `change(value, row, col)`.
  template <class Change>
  void transform(const Change& change) {
    for (int col = 0; col < size(); ++col) {
      for (Index i = starts_[col]; i < starts_[col + 1]; ++i)
        values_[i] = change(values_[i], rows_[i], col);
    }
  }

  /// Each of its columns is sorted by row.
  Columns transposed() const;

 private:
  Column::Iterator at(Index place) const { return {values_.data() + place, rows_.data() + place}; }

  std::vector<Index> starts_ = {0};
  std::vector<int> rows_;
  std::vector<double> values_;
};

}  // namespace tilewright::sparse
