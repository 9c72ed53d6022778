#include "kernels/solve/detail/tables.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "kernels/solve/lu/host_room.hpp"
#include "runtime/core/matrix.hpp"

namespace tilewright::sparse {
namespace {

/// Appends one triangle's rows that have terms, level by level, and where each level ends. Returns
/// each row's first place among the terms.
std::vector<int> schedule_rows(const Lu& lu, Substitution direction, std::vector<RowTerms>& rows,
                               std::vector<int>& starts) {
  const bool forward = direction == Substitution::forward;
  const Columns& triangle = forward ? lu.below : lu.above;
  const std::vector<int> depth = depths_of(triangle);
  std::vector<int> lengths(lu.size());
  for (int col = 0; col < lu.size(); ++col) {
    for (const Term& term : triangle[col]) ++lengths[term.index];
  }
  // Sorting rows by length limits warp divergence, and keeps a CPU's branches predictable.
  std::vector<std::array<int, 3>> order;
  for (int row = 0; row < lu.size(); ++row) {
    if (lengths[row] > 0) order.push_back({forward ? depth[row] : -depth[row], -lengths[row], row});
  }
  std::ranges::sort(order);

  std::vector<int> firsts(lu.size());
  for (std::size_t i = 0; i < order.size(); ++i) {
    const int row = order[i][2];
    firsts[row] = rows.empty() ? 0 : rows.back().end;
    rows.push_back({lu.col_order[row], firsts[row], firsts[row] + lengths[row]});
    if (i + 1 == order.size() || order[i + 1][0] != order[i][0])
      starts.push_back(static_cast<int>(rows.size()));
  }
  return firsts;
}

}  // namespace

Table::Table(const Lu& lu, std::size_t body_bytes) : body_start_(head_bytes(lu.size())) {
  require_room(body_start_ + body_bytes);
  bytes.reserve(body_start_ + body_bytes);
  bytes.resize(body_start_);
  const Index n = lu.size();
  for (Index i = 0; i < n; ++i) {
    const double scale = 1 / lu.diagonal[i];
    const Index row = lu.row_order[i];
    std::memcpy(&bytes[row * sizeof(double)], &scale, sizeof(double));
    std::memcpy(&bytes[n * sizeof(double) + row * sizeof(int)], &lu.col_order[i], sizeof(int));
  }
}

Index Table::grow(std::size_t count) {
  const Index offset = std::ssize(bytes) - body_start_;
  bytes.resize(round_up(std::ssize(bytes) + static_cast<Index>(count), table_alignment));
  return offset;
}

Table column_table(const Lu& lu) {
  const std::size_t bytes = (lu.below.nonzeros() + lu.above.nonzeros()) * sizeof(Term);
  Table table(lu, bytes + table_alignment);
  Term* const terms = table.body_at<Term>(table.grow(bytes));
  Index count = 0;
  const auto add = [&](const Columns& triangle, int col) {
    if (!triangle[col].empty())
      table.launches.push_back({count, triangle[col].size(), lu.col_order[col]});
    for (const Term& term : triangle[col]) terms[count++] = scaled_term(lu, triangle, col, term);
  };
  for (int col = 0; col < lu.size(); ++col) add(lu.below, col);
  for (int col = lu.size() - 1; col >= 0; --col) add(lu.above, col);
  return table;
}

// The terms go straight from the factors' columns to their places in the table's rows, because a
// copy in between would be as large as either.
Table level_table(const Lu& lu) {
  std::vector<RowTerms> rows;
  std::vector<int> starts = {0};
  std::vector<int> next_below = schedule_rows(lu, Substitution::forward, rows, starts);
  std::vector<int> next_above = schedule_rows(lu, Substitution::backward, rows, starts);

  const Index count = lu.below.nonzeros() + lu.above.nonzeros();
  const std::size_t term_bytes = count * (sizeof(double) + sizeof(int));
  Table table(lu, term_bytes + rows.size() * sizeof(RowTerms) + starts.size() * sizeof(int) +
                      std::size_t{3} * table_alignment);
  auto* const weights = table.body_at<double>(table.grow(term_bytes));
  auto* const sources = reinterpret_cast<int*>(weights + count);
  const auto scatter = [&](const Columns& triangle, std::vector<int>& next) {
    for (int col = 0; col < lu.size(); ++col) {
      for (const Term& term : triangle[col]) {
        const int place = next[term.index]++;
        weights[place] = scaled_term(lu, triangle, col, term).weight;
        sources[place] = lu.col_order[col];
      }
    }
  };
  scatter(lu.below, next_below);
  scatter(lu.above, next_above);

  const Index rows_at = table.append(rows);
  const Index starts_at = table.append(starts);
  for (Index level = 0; level + 1 < std::ssize(starts); ++level) {
    table.launches.push_back({.term_count = count,
                              .rows_offset = rows_at,
                              .levels_offset = starts_at,
                              .first_level = level,
                              .end_level = level + 1,
                              .most_rows = starts[level + 1] - starts[level]});
  }
  return table;
}

std::vector<TablePart> join_narrow_levels(const std::vector<TablePart>& levels, Index spread) {
  std::vector<TablePart> launches;
  for (TablePart level : levels) {
    if (level.most_rows <= spread) level.most_rows = 0;
    if (level.most_rows == 0 && !launches.empty() && launches.back().most_rows == 0) {
      launches.back().end_level = level.end_level;
    } else {
      launches.push_back(level);
    }
  }
  return launches;
}

}  // namespace tilewright::sparse
