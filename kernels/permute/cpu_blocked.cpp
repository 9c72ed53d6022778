// Step 2 on the CPU: cache blocking, with the tiles of `tiled`. A thread copies a tile's input rows
// into a small buffer, and gathers its output rows from there. DRAM sees only whole cache lines.
#include <algorithm>
#include <span>
#include <utility>

#include "kernels/permute/detail/box.hpp"
#include "kernels/permute/variants.hpp"
#include "kernels/transpose/detail/cpu_tile.hpp"

namespace tilewright {
namespace {

constexpr Index cache_line = 64;

/// The offset of each element of a box that spans these axes, with the first axis fastest.
std::vector<Index> offsets_of(std::span<const int> axes, const Extents& extents,
                              const Extents& strides) {
  std::vector<Index> offsets = {0};
  for (const int axis : axes) {
    const std::size_t inner = offsets.size();
    offsets.resize(inner * extents[axis]);
    for (std::size_t i = inner; i < offsets.size(); ++i)
      offsets[i] = offsets[i - inner] + strides[axis];
  }
  return offsets;
}

/// Where the rows of a tile lie in one tensor, and in the buffer.
struct Rows {
  Index length = 0;
  Index step = 0;
  std::vector<Index> in_tensor{};
  std::vector<Index> in_buffer{};
};

Rows rows_of(const TensorOrder& order, int row_rank, const Extents& extents,
             const Extents& buffer_strides) {
  const auto across = std::span(order.axes).subspan(row_rank, order.rank - row_rank);
  Rows rows = {1, order.stride[order.axes[0]], offsets_of(across, extents, order.stride),
               offsets_of(across, extents, buffer_strides)};
  for (int i = 0; i < row_rank; ++i) rows.length *= extents[order.axes[i]];
  return rows;
}

template <class Element>
class Block {
 public:
  Block(const TensorOrder& in, const TensorOrder& out) : in_(in), out_(out) {}

  void move(const Element* from, Element* to, const Extents& extents) {
    if (extents != extents_) reshape(extents);
    // A store of bytes may alias any member, so the loop works on local copies.
    const Index length = out_rows_.length;
    const Index step = out_rows_.step;
    const Index* const columns = columns_.data();
    if (!copies_rows_) load(from);
    for (std::size_t i = 0; i < out_rows_.in_tensor.size(); ++i) {
      const Element* const source = (copies_rows_ ? from : buffer_.data()) + out_rows_.in_buffer[i];
      Element* const row = to + out_rows_.in_tensor[i];
      if (copies_rows_) {
        std::copy_n(source, length, row);
      } else {
        for (Index j = 0; j < length; ++j) row[j * step] = source[columns[j]];
      }
    }
  }

 private:
  void load(const Element* from) {
    const Index length = in_rows_.length;
    const Index step = in_rows_.step;
    for (std::size_t i = 0; i < in_rows_.in_tensor.size(); ++i) {
      const Element* const row = from + in_rows_.in_tensor[i];
      Element* const target = buffer_.data() + in_rows_.in_buffer[i];
      if (step == 1) {
        std::copy_n(row, length, target);
      } else {
        for (Index j = 0; j < length; ++j) target[j] = row[j * step];
      }
    }
  }

  /// Only a ragged tile has other extents than the one before it.
  void reshape(const Extents& extents) {
    extents_ = extents;
    // Rows that stay innermost and fill a cache line need no buffer: the input stands in for it.
    const int inner = out_.axes[0];
    copies_rows_ = in_.stride[inner] == 1 && out_.stride[inner] == 1 &&
                   extents[inner] * Index{sizeof(Element)} >= cache_line;
    if (copies_rows_) {
      out_rows_ = rows_of(out_, 1, extents, in_.stride);
      return;
    }
    Extents strides{};
    Index size = 1;
    for (const int axis : std::span(in_.axes).first(in_.rank))
      strides[axis] = std::exchange(size, size * extents[axis]);
    buffer_.resize(size);
    in_rows_ = rows_of(in_, in_.row_rank(extents), extents, strides);
    out_rows_ = rows_of(out_, out_.row_rank(extents), extents, strides);
    columns_ = offsets_of(std::span(out_.axes).first(out_.row_rank(extents)), extents, strides);
  }

  const TensorOrder& in_;
  const TensorOrder& out_;
  Extents extents_{};
  bool copies_rows_ = false;
  std::vector<Element> buffer_;
  Rows in_rows_;
  Rows out_rows_;
  std::vector<Index> columns_;  ///< For each element of an output row, its offset in the buffer.
};

}  // namespace

void permute_cpu_blocked(const Config& config, const PermuteParams& params, int element_bytes) {
  const TensorOrder in = TensorOrder::of_input(params);
  const TensorOrder out = TensorOrder::of_output(params);
  const Extents tile = choose_box(params, element_bytes, config["kib"] * 1024 / element_bytes,
                                  {.in_row = cache_line, .out_row = cache_line, .tile = 1024});
  Index tiles = 1;
  for (int i = 0; i < params.rank; ++i) tiles *= divide_up(in.length[i], tile[i]);

  with_element(element_bytes, [&]<class Element>(Element) {
#pragma omp parallel if (params.elements() >= worth_threads)
    {
      Block<Element> block(in, out);
#pragma omp for
      for (Index index = 0; index < tiles; ++index) {
        const auto* from = static_cast<const Element*>(params.in);
        auto* to = static_cast<Element*>(params.out);
        Extents extents = tile;
        for (Index i = 0, rest = index; i < params.rank; ++i) {
          const Index count = divide_up(in.length[i], tile[i]);
          const Index start = rest % count * tile[i];
          rest /= count;
          extents[i] = std::min(tile[i], in.length[i] - start);
          from += start * in.stride[i];
          to += start * out.stride[i];
        }
        block.move(from, to, extents);
      }
    }
  });
}

}  // namespace tilewright
