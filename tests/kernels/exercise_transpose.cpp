#include "kernels/exercise_transpose.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <span>

#include "kernels/transpose/detail/params.cuh"

namespace tilewright::test {
namespace {

using Shapes = std::vector<std::array<Index, 2>>;

/// Elements between rows, and before the first.
constexpr std::array<std::array<Index, 2>, 4> layouts = {{{0, 0}, {3, 1}, {16, 0}, {0, 1}}};

/// Runs the problems that a variant applies to, and insists that there are some.
class Trials {
 public:
  Trials(int bytes, const Execute& execute, const Variant* only)
      : bytes_(bytes), execute_(execute), only_(only) {}
  Trials(const Trials&) = delete;
  Trials& operator=(const Trials&) = delete;
  ~Trials() { EXPECT_GE(count_, 4); }

  /// What the simpler variants do with a larger matrix is nothing new, and is slow to emulate.
  bool thorough() const { return only_ != nullptr && only_->applies != nullptr; }

  void run(HostOperands x, const HostMatrix& expected) {
    const Operands placed = x.in_place();
    const TransposeParams params = {placed.a, placed.c};
    if (only_ != nullptr && !only_->applies_to(params, bytes_)) return;
    execute_(x);
    ++count_;
    EXPECT_TRUE(x.c.bytes == expected.bytes) << x.c.cols << 'x' << x.c.rows << " into a stride of "
                                             << x.c.stride << " from element " << x.c.lead;
  }

 private:
  int bytes_;
  const Execute& execute_;
  const Variant* only_;
  int count_ = 0;
};

}  // namespace

void exercise_transpose(int bytes, const Execute& execute, const Variant* only) {
  Trials trials(bytes, execute, only);
  const Shapes shapes = {{0, 5},   {5, 0},   {1, 1},     {1, 300},  {300, 1},
                         {31, 17}, {33, 65}, {128, 256}, {257, 131}};
  const std::size_t layout_count = trials.thorough() ? layouts.size() : 2;
  const auto run_all = [&](const Shapes& some, std::size_t count) {
    for (const auto& [rows, cols] : some) {
      for (const auto& [gap, lead] : std::span(layouts).first(count)) {
        const HostOperands x = {.a = {rows, cols, bytes, gap, lead},
                                .c = {cols, rows, bytes, 2 * gap, lead}};
        trials.run(x, transposed_into(x.c, x.a));
      }
    }
  };
  run_all(shapes, layout_count);
  if (only == nullptr) return;

  // Each side with a stride and a start of its own.
  std::minstd_rand random(bytes);
  const auto below = [&](Index bound) { return static_cast<Index>(random() % bound); };
  for (int trial = 0; trials.thorough() && trial < 12; ++trial) {
    const Index rows = 1 + below(trial % 3 == 0 ? 40 : 600);
    const Index cols = 1 + below(trial % 3 == 1 ? 40 : 600);
    const HostOperands x = {.a = {rows, cols, bytes, below(2) * below(20), below(2) * below(33)},
                            .c = {cols, rows, bytes, below(2) * below(20), below(2) * below(33)}};
    trials.run(x, transposed_into(x.c, x.a));
  }

  // Several tiles of rows that are shorter than a warp, and more tiles than the grid has blocks.
  if (only->name == "direct") run_all({{5, 300}, {300, 5}, {31, 140}, {140, 31}, {33, 16'500}}, 2);
  // Two tiles each way, and then more than a band of them down.
  if (only->name == "wide" || only->name == "ordered")
    run_all({{272, 304}, {bytes > 4 ? 1104 : 4368, 272 / bytes / 16 * 16 + 16}}, 1);
  if (only->name != "unzip" && only->name != "zip" && only->name != "packed") return;
  // Several tiles of an odd, an even and the largest count of fields.
  for (const Index fields : {3, 6, 37, 256}) {
    const Index records = std::max<Index>(70'000 / fields / bytes, 260) + fields % 5;
    run_all({{records, fields}, {fields, records}}, layout_count);
  }
}

void exercise_inplace(int bytes, const Execute& execute, const Variant* only) {
  Trials trials(bytes, execute, only);
  for (const Index side : {0, 1, 2, 31, 33, 128, 161, 257, 272}) {
    for (const auto& [gap, lead] : std::span(layouts).first(3)) {
      const HostOperands x = {.c = {side, side, bytes, gap, lead}};
      trials.run(x, transposed_into(x.c, x.c));
    }
  }

  // With no scratch, with pieces of one element, of whole vectors, and with a tail.
  for (const auto& [length, fields] :
       Shapes{{7, 1}, {30, 17}, {101, 64}, {256, 70}, {4096, 3}, {4099, 2}, {263, 65}}) {
    for (const auto& [rows, cols] : Shapes{{length, fields}, {fields, length}}) {
      const HostMatrix in(rows, cols, bytes, 0, length == 256 ? 1 : 0);
      HostOperands x = {.c = {cols, rows, bytes, 0, in.lead}};
      x.c.bytes = in.bytes;
      trials.run(x, transposed_into(x.c, in));
    }
  }
}

}  // namespace tilewright::test
