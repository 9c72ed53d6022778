// The transpose in place of a matrix that is not square.
#include <cuda_runtime_api.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "kernels/exercise.hpp"
#include "kernels/transpose/detail/rectangle/plan.hpp"
#include "runtime/runtime.hpp"
#include "support/faulty_device.hpp"
#include "support/support.hpp"
#include "tilewright/tilewright.hpp"

namespace tilewright::test {
namespace {

/// Mostly small, and now and then up to `most`.
Index random_side(std::minstd_rand& random, double most) {
  return static_cast<Index>(std::pow(most, std::uniform_real_distribution(0.0, 1.0)(random)));
}

TEST(SlabPlans, KeepScratchUnderTwoPerCentAndEveryStepInBounds) {
  std::minstd_rand random(1);
  for (int trial = 0; trial < 3000; ++trial) {
    Index rows = random_side(random, 3e9);
    Index cols = random_side(random, RectanglePlan::longest_short_side);
    if (trial % 2 == 0) std::swap(rows, cols);
    const Index parts = std::array<Index, 3>{51, 64, RectanglePlan::most_parts}[trial % 3];
    const RectanglePlan plan(rows, cols, 1 << trial % 5, parts);
    SCOPED_TRACE(testing::Message() << rows << 'x' << cols << " in " << parts);

    ASSERT_LT(50 * plan.scratch_elements(), rows * cols);
    ASSERT_LT(plan.pieces().count(), (Index{1} << 32) - 32);
    const std::vector<SlabStep> steps = plan.steps();
    ASSERT_LE(std::ssize(steps), 20 * parts);
    const auto inside = [&](const Region& region) {
      const Index end = region.offset + (region.rows - 1) * region.stride + region.cols;
      return region.offset >= 0 &&
             end <= (region.in_scratch ? plan.scratch_elements() : rows * cols);
    };
    ASSERT_TRUE(std::ranges::all_of(
        steps, [&](const SlabStep& step) { return inside(step.from) && inside(step.to); }));
  }
}

// One warp follows a chain, so the longest sets the least time.
TEST(SlabPlans, CutEveryCycleIntoShortChains) {
  for (const auto& [rows, cols] : {std::pair(20000, 12001), std::pair(12001, 20000),
                                   std::pair(16384, 8192), std::pair(20011, 6401)}) {
    const Pieces pieces = RectanglePlan(rows, cols, 4, 64).pieces();
    Index longest = 0;
    Index moved = 0;
    for (unsigned start = 0; start < pieces.count(); ++start) {
      moved += pieces.source_of(start) == start ? 1 : 0;
      if (!pieces.starts_chain(start)) continue;
      Index length = 1;
      for (unsigned at = pieces.source_of(start); at != start && !pieces.is_saved(at);
           at = pieces.source_of(at))
        ++length;
      longest = std::max(longest, length);
      moved += length;
    }
    EXPECT_EQ(moved, pieces.count());
    EXPECT_LT(longest, 20 * pieces.slabs) << rows << 'x' << cols;
  }
}

class Rectangle : public EachDevice {
 protected:
  /// Checks the result.
  static tilewright::Run turn(Context& context, Place place, Index rows, Index cols, int bytes) {
    const HostMatrix in(rows, cols, bytes, 0);
    HostOperands host = {.c = in};
    tilewright::Run run;
    run_in(place, *open_device(describe_device(GetParam())), host, [&](const Operands& x) {
      with_element(bytes, [&]<class T>(T) { run = transpose_inplace(context, typed<T>(x.c)); });
    });
    EXPECT_TRUE(host.c.bytes == transpose_of(in).bytes) << rows << 'x' << cols << 'x' << bytes;
    return run;
  }
};
TILEWRIGHT_ON_EACH_DEVICE(Rectangle);

TEST_P(Rectangle, RandomShapesAreExact) {
  Context context({.device = GetParam()});
  std::minstd_rand random(2);
  for (int trial = 0; trial < 150; ++trial) {
    Index rows = random_side(random, 50'000);
    Index cols = random_side(random, 400'000.0 / static_cast<double>(rows));
    if (trial % 2 == 0) std::swap(rows, cols);
    const int bytes = 1 << trial % 5;
    EXPECT_LT(50 * turn(context, Place::device, rows, cols, bytes).peak_bytes,
              static_cast<std::size_t>(rows * cols * bytes));
  }
}

TEST_P(Rectangle, ScratchCountsAgainstTheLimit) {
  Context roomy({.device = GetParam()});
  EXPECT_GT(turn(roomy, Place::device, 8192, 100, 4).peak_bytes, 0);
  Context tight({.device = GetParam(), .memory_limit = 10'000});
  EXPECT_LE(turn(tight, Place::device, 8192, 100, 4).peak_bytes, 10'000);
  Context cramped({.device = GetParam(), .memory_limit = 1000});
  EXPECT_THAT(refusal([&] { turn(cramped, Place::device, 8192, 100, 4); }),
              HasSubstr("the least that would work is 1600B"));
}

TEST_P(Rectangle, ShapesThatTakeTurnsEachReportTheirOwnScratch) {
  Context context({.device = GetParam()});
  const std::size_t there = turn(context, Place::device, 3001, 70, 4).peak_bytes;
  EXPECT_GE(turn(context, Place::device, 70, 3001, 4).peak_bytes, there);
  EXPECT_LT(turn(context, Place::device, 301, 70, 4).peak_bytes, there);
  turn(context, Place::device, 70, 3001, 4);
  turn(context, Place::device, 3001, 70, 4);
}

TEST_P(Rectangle, TakesLessScratchWhereAnAllocationFails) {
  FaultPlan plan = {.largest_allocation = 5000};
  detail::Runtime runtime({}, open_faulty(GetParam(), plan));
  const HostMatrix in(8192, 100, 4, 0);
  HostOperands host = {.c = {100, 8192, 4, 0}};
  host.c.bytes = in.bytes;
  run_in(Place::device, *open_device(describe_device(GetParam())), host, [&](const Operands& x) {
    EXPECT_LE(runtime
                  .run(transpose_inplace_operation(), "f32",
                       arguments_of(transpose_inplace_operation(), "f32", x), {})
                  .peak_bytes,
              5000);
  });
  EXPECT_TRUE(host.c.bytes == transpose_of(in).bytes);
  EXPECT_EQ(plan.live_allocations, 1);
}

TEST_P(Rectangle, HostDataFallsToTheCpu) {
  Context context({.device = GetParam()});
  for (const Place place : {Place::pinned, Place::pageable})
    EXPECT_EQ(turn(context, place, 700, 300, 4).variant, "cpu-slabs");
}

TEST(RectangleCommand, IsTunedOnResidentDataOnly) {
  const std::string tune = "tilewright tune transpose-inplace --device cpu --shape 700x300";
  EXPECT_THAT(shell(tune).out, HasSubstr("cpu-slabs parts="));
  expect_refused(tune + " --data pinned", "is not square");
  expect_refused("tilewright tune transpose-inplace --shape 600000x700000", "at most 524288");
}

class GpuRectangle : public Gpu {};

TEST_F(GpuRectangle, CallsOnTwoStreamsShareTheScratchAndAWarmOneCanBeCaptured) {
  const auto device = open_device(describe_device(0));
  const std::array streams = {device->create_stream("one"), device->create_stream("other")};
  const HostMatrix in(3001, 1700, 4, 0);
  HostOperands host = {.a = in, .b = in, .c = in};
  Context context({.device = 0});
  run_in(Place::device, *device, host, [&](const Operands& x) {
    transpose_inplace(context, typed<int>(x.a), {streams[0]->handle()});
    const MatrixView<int> back = {static_cast<int*>(x.c.data), x.c.cols, x.c.rows};
    transpose_inplace(context, typed<int>(x.c), {streams[0]->handle()});
    transpose_inplace(context, back, {streams[0]->handle()});
    transpose_inplace(context, typed<int>(x.b), {streams[1]->handle()});

    cudaStream_t stream = streams[1]->handle();
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t runnable = nullptr;
    ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    for (const MatrixView<int>& view : {typed<int>(x.c), back, typed<int>(x.c)})
      transpose_inplace(context, view, {stream});
    ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    ASSERT_EQ(cudaGraphInstantiate(&runnable, graph, 0), cudaSuccess);
    ASSERT_EQ(cudaGraphLaunch(runnable, stream), cudaSuccess);
    streams[1]->copy({host.a.bytes.data(), x.a.data, in.bytes.size()});
    streams[1]->copy({host.b.bytes.data(), x.b.data, in.bytes.size()});
    streams[1]->synchronize();
    cudaGraphExecDestroy(runnable);
    cudaGraphDestroy(graph);
  });
  const HostMatrix expected = transpose_of(in);
  for (const HostMatrix* turned : {&host.a, &host.b, &host.c})
    EXPECT_TRUE(turned->bytes == expected.bytes);
}

}  // namespace
}  // namespace tilewright::test
