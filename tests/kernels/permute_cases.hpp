// Awkward permutations, and their results by the definition.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>
#include <vector>

#include "kernels/permute/detail/layout.hpp"
#include "runtime/core/variant.hpp"

namespace tilewright::test {

/// Empty strides are those of a dense array. An offset moves a view that many elements into its
/// memory, and so off the alignment of that.
struct PermuteCase {
  Shape shape;
  std::vector<int> axes;
  Shape in_strides{};
  Shape out_strides{};
  Index in_offset = 0;
  Index out_offset = 0;

  std::string name() const {
    return fmt::format("{}:{} from strides ({})+{} to ({})+{}", fmt::join(shape, "x"),
                       fmt::join(axes, ","), fmt::join(in_strides, ","), in_offset,
                       fmt::join(out_strides, ","), out_offset);
  }
};

inline std::vector<PermuteCase> awkward_permutations() {
  return {
      {{1}, {0}},
      {{1301}, {0}, {}, {}, 3, 1},
      {{2, 3, 2}, {2, 1, 0}, {}, {}, 1, 1},
      {{3, 67, 45}, {0, 2, 1}},
      {{131, 2, 70}, {2, 1, 0}, {}, {}, 5, 3},
      {{32, 3, 64}, {2, 1, 0}},
      {{2, 1501, 3}, {0, 2, 1}},
      {{2, 3, 1501}, {0, 2, 1}},
      {{150, 5, 7}, {0, 2, 1}},
      {{19, 23, 3}, {1, 0, 2}},
      {{3, 2, 1027}, {1, 0, 2}, {}, {}, 0, 2},
      {{3, 5, 1024}, {1, 0, 2}},
      {{3, 2, 1024}, {1, 0, 2}, {-2080, 1040, 1}, {3200, 1056, 1}},
      {{7, 5, 1, 9, 11}, {3, 0, 2, 4, 1}},
      {{2, 3, 2, 3, 2, 3, 2, 5}, {7, 5, 3, 1, 6, 4, 2, 0}},
      {{5, 21, 30}, {2, 0, 1}, {800, 37, 1}, {130, 23, 1}, 1, 0},  // Gaps on both sides.
      {{6, 17, 20}, {1, 2, 0}, {-340, 20, 1}},                     // A flipped axis.
      {{6, 17, 20}, {2, 1, 0}, {340, 20, -1}, {102, -6, 1}},
      {{6, 17, 20}, {2, 0, 1}, {0, 20, 1}},              // A broadcast axis.
      {{9, 40, 4}, {2, 1, 0}, {43, 1, 1}},               // A sliding window.
      {{6, 17, 10}, {2, 0, 1}, {510, 30, 3}},            // Every third element.
      {{6, 17, 10}, {1, 2, 0}, {}, {120, 12, 2}, 0, 1},  // Into every other element.
      {{4, 5, 6}, {0, 1, 2}, {0, 0, 0}},
  };
}

/// Dense, with 2 to 6 axes and some thousands of elements.
inline std::vector<PermuteCase> random_permutations(int count) {
  std::mt19937 random(count);
  std::vector<PermuteCase> cases(count);
  for (PermuteCase& one : cases) {
    one.axes.resize(2 + random() % 5);
    std::iota(one.axes.begin(), one.axes.end(), 0);
    std::ranges::shuffle(one.axes, random);
    for (Index room = 8000; one.shape.size() < one.axes.size(); room /= one.shape.back())
      one.shape.push_back(1 + random() % std::min<Index>(room, random() % 2 == 0 ? 9 : 90));
    one.in_offset = random() % 4;
    one.out_offset = random() % 4;
  }
  return cases;
}

/// A view in memory of its own, which ends where the view does.
struct HostTensor {
  HostTensor(Shape sides, Shape given_strides, Index offset, int size)
      : shape(std::move(sides)), strides(std::move(given_strides)), first(offset * size) {
    for (Index i = std::ssize(shape), dense = 1; strides.size() < shape.size(); dense *= shape[--i])
      strides.insert(strides.begin(), dense);
    Index span = 1;
    for (std::size_t i = 0; i < shape.size(); ++i) {
      span += (shape[i] - 1) * std::abs(strides[i]);
      first -= std::min<Index>(0, (shape[i] - 1) * strides[i]) * size;
    }
    bytes.resize((offset + span) * size);
    std::mt19937 random(span + shape[0]);
    std::ranges::generate(bytes, [&] { return static_cast<char>(random()); });
  }

  Shape shape;
  Shape strides;
  Index first;  ///< The bytes before the element whose indices are all 0.
  std::vector<char> bytes;
};

struct HostPermutation {
  HostPermutation(const PermuteCase& given, int element_bytes)
      : axes(given.axes),
        size(element_bytes),
        in(given.shape, given.in_strides, given.in_offset, size),
        out(permuted(given.shape), given.out_strides, given.out_offset, size) {
    for (char& byte : out.bytes) byte = static_cast<char>(~byte);
    expected = out.bytes;
    copy(0, in.first, out.first);
  }

  /// For the tensors at these copies of their memory. The axes are merged, as in a library call.
  Arguments arguments(const void* in_memory, void* out_memory) const {
    AxisList list;
    for (std::size_t i = 0; i < axes.size(); ++i)
      list.push_back({out.shape[i], in.strides[axes[i]], out.strides[i]});
    return tensor_arguments(merged(list, static_cast<const char*>(in_memory) + in.first,
                                   static_cast<char*>(out_memory) + out.first, size),
                            element_type(dtype_of_size(size)));
  }
  /// The bytes outside the output's view count too.
  bool is_right() const { return out.bytes == expected; }

  std::vector<int> axes;
  int size;
  HostTensor in;
  HostTensor out;
  std::vector<char> expected;

 private:
  Shape permuted(const Shape& shape) const {
    Shape result;
    for (const int axis : axes) result.push_back(shape[axis]);
    return result;
  }

  void copy(std::size_t axis, Index from, Index to) {
    if (axis == axes.size()) {
      std::memcpy(&expected[to], &in.bytes[from], size);
      return;
    }
    for (Index i = 0; i < out.shape[axis]; ++i)
      copy(axis + 1, from + i * in.strides[axes[axis]] * size, to + i * out.strides[axis] * size);
  }
};

/// A variant's default, and for those with tiles one whose tiles are small, so that the awkward
/// cases have many, and ragged ones.
inline std::vector<Config> configs_to_try(const Variant& variant) {
  Config usual = {variant.name, {}};
  for (const Parameter& parameter : variant.parameters)
    usual.values[parameter.name] = parameter.values.front();
  if (!usual.values.contains("kib")) return {usual};
  Config small = usual;
  small.values["kib"] = 2;
  if (variant.on_gpu()) small.values["threads"] = 64;
  return {usual, small};
}

}  // namespace tilewright::test
