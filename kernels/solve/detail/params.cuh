// The solve kernels' parameters. Host and device code both read this file.
#pragma once

#include "runtime/core/matrix.cuh"

namespace tilewright::sparse {

/// The part of the table that one launch works through.
struct TablePart {
  // For a table by columns.
  Index first_term = 0;
  Index term_count = 0;  ///< A table by levels sets this too, to the number of all its terms.
  Index source_slot = 0;

  // For a table by levels.
  Index rows_offset = 0;
  Index levels_offset = 0;
  Index first_level = 0;
  Index end_level = 0;
  Index most_rows = 0;
};

struct SolveParams {
  using IsParams = void;

  Matrix b;  ///< The right-hand sides, one in each column.
  Matrix x;
  Matrix scratch{};
  Matrix table{};  ///< The factors as one row of bytes: see table.cuh.
  TablePart part{};
};

}  // namespace tilewright::sparse
