// The runtime sees a call, and each step of a streamed call, as a list of arguments. Only the
// operation knows what they mean: its `bind` turns the list into its kernels' parameter struct.
#pragma once

#include <algorithm>
#include <array>

#include "runtime/core/element_type.hpp"
#include "runtime/core/fixed_list.hpp"
#include "runtime/core/matrix.hpp"
#include "runtime/core/tensor.hpp"

namespace tilewright {

inline constexpr int argument_capacity = 64;

/// One value for each argument, by its position in the list.
template <class T>
using PerArgument = std::array<T, argument_capacity>;

/// How a kernel accesses an argument.
enum class Use {
  read,
  write,   ///< What it held before does not matter.
  update,  ///< It is read and written.
  reduce,  ///< It holds the partial result of earlier steps, and the kernel adds to that.
};

struct ArrayArgument : Matrix {
  ElementType type{};
  Use use = Use::read;
  Index first_row = 0;  ///< Where it starts in the caller's array, if it is a tile of that.
  /// Only for a tensor. Its matrix is then one row, from its lowest address to its highest.
  Tensor tensor{};

  std::size_t bytes() const { return elements(*this) * type.bytes; }
  bool is_written() const { return use != Use::read; }
  /// Keeps the type and the use.
  void set_matrix(const Matrix& matrix) { static_cast<Matrix&>(*this) = matrix; }

  bool is_tensor() const { return tensor.rank > 0; }
  void set_tensor(void* lowest_address, const Tensor& layout) {
    tensor = layout;
    set_matrix({lowest_address, 1, layout.span(), layout.span()});
  }
};

using Scalars = std::array<Scalar, most_scalars>;

struct Arguments : FixedList<ArrayArgument, argument_capacity> {
  using FixedList::FixedList;
  Arguments() {}  // NOLINT(modernize-use-equals-default): see FixedList.

  Scalars scalars{};  ///< Every step of a streamed call gets them unchanged.
  Matrix scratch{};   ///< One row of bytes in device memory, for a variant of several kernels.

  /// The first argument that is written. There must be one.
  int output_index() const {
    return static_cast<int>(std::ranges::find_if(*this, &ArrayArgument::is_written) - begin());
  }
  const ArrayArgument& output() const { return (*this)[output_index()]; }
  /// Whether the result depends on what an output held before.
  bool reads_output() const {
    return std::ranges::any_of(*this, [](const ArrayArgument& argument) {
      return argument.use == Use::update || argument.use == Use::reduce;
    });
  }
  std::size_t bytes() const {
    std::size_t total = 0;
    for (const ArrayArgument& argument : *this) total += argument.bytes();
    return total;
  }
};

}  // namespace tilewright
