// Seeded properties of every operation's plans, run through the real pipeline on a device that
// tracks which steps are ordered before which. A missing wait shows without having to lose a race.
#include <map>

#include "kernels/exercise.hpp"
#include "kernels/streaming/pipeline.hpp"
#include "support/support.hpp"

namespace tilewright::test {
namespace {

/// For each stream, how many of its steps are known to have ended.
using Clock = std::map<const Stream*, long>;

struct Ledger {
  struct Touch {
    const Stream* stream = nullptr;
    long step = 0;
  };

  std::map<const void*, Touch> last_touch;  ///< By the address of a slot, or of a tile on the host.
  std::vector<int> writes;                  ///< To each byte of the output.
  const unsigned char* output = nullptr;
  const std::byte* arena = nullptr;
  std::size_t arena_bytes = 0;
  double moved = 0;
  int races = 0;
  int outside_arena = 0;

  bool in_arena(const void* pointer) const {
    return pointer >= arena && pointer < arena + arena_bytes;
  }
};

struct TrackedEvent : Event {
  Clock clock;
};

/// Does its work at once, and only keeps the books of what a real stream would have promised.
class TrackedStream : public Stream {
 public:
  explicit TrackedStream(Ledger& ledger) : ledger_(ledger) {}

  void touch(const void* address, std::size_t extent) {
    if (address == nullptr) return;
    Ledger::Touch& last = ledger_.last_touch[address];
    ledger_.races += last.step > clock_[last.stream] ? 1 : 0;
    last = {this, ++clock_[this]};
    const bool leaves = ledger_.in_arena(address) &&
                        !ledger_.in_arena(static_cast<const char*>(address) + extent - 1);
    ledger_.outside_arena += extent > 0 && leaves ? 1 : 0;
  }

  void copy(const Copy& copy) override {
    const bool down = ledger_.in_arena(copy.from);
    touch(copy.to, (copy.rows - 1) * copy.to_pitch + copy.row_bytes);
    if (down || ledger_.last_touch.contains(copy.from) || is_output(copy.from)) {
      touch(copy.from, (copy.rows - 1) * copy.from_pitch + copy.row_bytes);
    }
    ledger_.moved += copy.rows * copy.row_bytes;
    for (std::size_t row = 0; row < copy.rows; ++row) {
      auto* to = static_cast<unsigned char*>(copy.to) + row * copy.to_pitch;
      std::memcpy(to, static_cast<const char*>(copy.from) + row * copy.from_pitch, copy.row_bytes);
      for (std::size_t i = 0; down && i < copy.row_bytes; ++i)
        ++ledger_.writes.at(to + i - ledger_.output);
    }
  }

  void fill(void* /*memory*/, unsigned char /*byte*/, std::size_t /*bytes*/) override { FAIL(); }
  void call(std::function<void()> task) override { task(); }
  void record(Event& event) override { dynamic_cast<TrackedEvent&>(event).clock = clock_; }
  void wait(const Event& event) override {
    for (const auto& [stream, steps] : dynamic_cast<const TrackedEvent&>(event).clock) {
      clock_[stream] = std::max(clock_[stream], steps);
    }
  }
  void synchronize() override {}
  CUstream_st* handle() const override { return nullptr; }

 private:
  bool is_output(const void* pointer) const {
    return pointer >= ledger_.output && pointer < ledger_.output + ledger_.writes.size();
  }

  Ledger& ledger_;
  Clock clock_;
};

class TrackedDevice : public Device {
 public:
  Ledger ledger;

  TrackedDevice() : Device({}) {}
  std::size_t free_bytes() const override { return 0; }
  Memory allocate(std::size_t bytes, Place /*place*/) override {
    Memory memory = allocate_pageable(bytes);
    ledger.arena = memory.get();
    ledger.arena_bytes = bytes;
    return memory;
  }
  Place place_of(const void* /*pointer*/) const override { return Place::device; }
  std::unique_ptr<Stream> create_stream(const std::string& /*name*/) override {
    return std::make_unique<TrackedStream>(ledger);
  }
  Stream& callers_stream(CUstream_st* /*handle*/) override { throw Error("unused"); }
  std::unique_ptr<Event> create_event() override { return std::make_unique<TrackedEvent>(); }
};

class Plans : public testing::TestWithParam<std::string> {
 protected:
  Index between(double least, double most) {
    return static_cast<Index>(
        std::exp(std::uniform_real_distribution(std::log(least), std::log(most + 1))(random)));
  }

  const MatrixOperation& operation = find_matrix_operation(GetParam());
  const bool is_gemm = GetParam() == "gemm";
  std::mt19937_64 random{2024};
};
INSTANTIATE_TEST_SUITE_P(, Plans, testing::Values("transpose", "transpose-inplace", "gemm"));

TEST_P(Plans, WriteEachElementOnceStayWithinTheLimitAndOrderEveryUseOfASlot) {
  int planned = 0;
  for (int trial = 0; trial < 600; ++trial) {
    const std::vector<std::string>& dtypes = operation.description().dtypes;
    Problem problem = {GetParam(),
                       is_gemm ? "f64" : dtypes[random() % dtypes.size()],
                       {between(1, 200), between(1, 200)},
                       Place::pinned,
                       between(1000, 300'000)};
    if (is_gemm) problem.shape.push_back(between(1, 100) - 1);
    if (GetParam() == "transpose-inplace") problem.shape[1] = problem.shape[0];
    const std::vector<Space> spaces = operation.spaces(problem, {});
    const Variant& variant = operation.variant(spaces.front().variant);
    const Config config = {variant.name,
                           {{"tile", 32}, {"streams", between(1, 16)}, {"chunk", between(4, 64)}}};
    if (!admitted(spaces, config)) continue;
    ++planned;
    SCOPED_TRACE(to_string(problem) + " " + to_string(config));

    const int bytes = element_bytes(problem.dtype);
    const Operands shapes = operation.operands(problem.shape);
    const auto made = [&](const Matrix& shape) {
      HostMatrix matrix(shape.rows, shape.cols, bytes, between(1, 4) - 1);
      if (is_gemm) matrix.fill_whole_numbers<double>(random());
      return matrix;
    };
    HostOperands x = {made(shapes.a), made(shapes.b), made(shapes.c), 2,
                      is_gemm ? trial % 2 * 3.0 : 0};
    const HostMatrix expected = is_gemm ? multiplied_into<double>(x.c, x.a, x.b, x.alpha, x.beta)
                                        : transposed_into(x.c, x.a.bytes.empty() ? x.c : x.a);

    TrackedDevice device;
    Ledger& ledger = device.ledger;
    ledger.output = x.c.bytes.data();
    ledger.writes.resize(x.c.bytes.size());
    const Launch launch = [&](const Operands& tiles, Stream& stream) {
      for (const Matrix& tile : {tiles.a, tiles.b, tiles.c}) {
        dynamic_cast<TrackedStream&>(stream).touch(tile.data, tile.rows * tile.stride * bytes);
      }
      variant.run_on_host(config, tiles, bytes);
    };
    Arena arena(device, SIZE_MAX);
    Pipeline(operation.plan(problem, config), bytes, launch, device, arena).run(x.in_place());

    ASSERT_TRUE(is_gemm ? same_numbers<double>(x.c, expected) : x.c.bytes == expected.bytes);
    ASSERT_EQ(std::ranges::count(ledger.writes, 1), elements(shapes.c) * bytes);
    ASSERT_EQ(std::ranges::max(ledger.writes), 1);
    ASSERT_LE(ledger.arena_bytes, *problem.memory_limit);
    ASSERT_EQ(ledger.arena_bytes, operation.peak_bytes(problem, config));
    ASSERT_EQ(ledger.outside_arena, 0);
    ASSERT_EQ(ledger.races, 0);
    const Index old_c_bytes = x.beta != 0 ? elements(shapes.c) * bytes : 0;
    ASSERT_EQ(ledger.moved, operation.plan(problem, config)->link_bytes() + old_c_bytes);
  }
  EXPECT_GT(planned, 300);
}

TEST_P(Plans, TheLeastLimitThatAnErrorNamesIsTheLeastThatWorks) {
  Problem problem = operation.complete({GetParam(), "f32", {5000}, Place::pinned}, {});
  for (const Selection& selection :
       {Selection{}, Selection{{}, {{"streams", {16}}}}, Selection{{}, {{"chunk", {512}}}}}) {
    problem.memory_limit = 100;
    const std::string message =
        refusal([&] { candidates(operation, problem, server_sm90(), selection); });
    problem.memory_limit = parse_bytes(message.substr(message.rfind(' ')));
    EXPECT_FALSE(candidates(operation, problem, server_sm90(), selection).empty());
    --*problem.memory_limit;
    EXPECT_THROW(candidates(operation, problem, server_sm90(), selection), InputError);
  }
}

TEST_P(Plans, ASmallProblemTakesLittleOfALargeLimit) {
  const Problem problem =
      operation.complete({GetParam(), "f32", {100}, Place::pinned, 64 * gib}, {});
  for (const Config& config : candidates(operation, problem, server_sm90())) {
    EXPECT_LT(operation.peak_bytes(problem, config), 256 * kib) << to_string(config);
  }
}

}  // namespace
}  // namespace tilewright::test
