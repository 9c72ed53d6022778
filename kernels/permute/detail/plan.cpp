#include "kernels/permute/detail/plan.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

namespace tilewright {
namespace {

constexpr int input = 0;
constexpr int output = 1;

Tensor tile_for(const Budget& budget) {
  const Tensor& in = budget.arguments[input].tensor;
  Tensor tile = budget.arguments[output].tensor;
  PermuteParams params;
  for (; params.rank < in.rank; ++params.rank) {
    const int axis = params.rank;
    params.axis[axis] = {in.shape[axis], in.strides[axis], tile.strides[axis]};
  }
  // The rows of an argument that the kernel reaches where it lies are not copied.
  const BoxCosts costs = {.in_row = budget.in_reach[input] ? 1.0 : 256.0,
                          .out_row = budget.in_reach[output] ? 1.0 : 256.0,
                          .tile = 65536};
  tile.shape =
      choose_box(params, budget.arguments[input].type.bytes, budget.chunk * budget.chunk, costs);
  return tile;
}

}  // namespace

PermutePlan::PermutePlan(const Budget& budget) : Plan(budget), tile_(tile_for(budget)) {
  keep_streams_for(output_blocks());
}

std::vector<std::size_t> PermutePlan::slot_bytes() const {
  std::vector<std::size_t> slots;
  for (int stream = 0; stream < streams(); ++stream) {
    for (const int index : {input, output}) slots.push_back(slot_size(index, tile_.elements()));
  }
  return slots;
}

Arguments PermutePlan::tile_shapes() const {
  Arguments tiles = budget().arguments;
  for (ArrayArgument& tile : tiles)
    tile.set_tensor(nullptr, Tensor{tile_.rank, tile_.shape, tile.tensor.strides}.packed());
  return tiles;
}

Index PermutePlan::output_blocks() const {
  Index count = 1;
  for (int i = 0; i < tile_.rank; ++i)
    count *= divide_up(argument(output).tensor.shape[i], tile_.shape[i]);
  return count;
}

double PermutePlan::work_in(const Arguments& arguments) const {
  return static_cast<double>(arguments[output].tensor.elements());
}

std::string PermutePlan::describe() const {
  const auto order = argument(output).tensor.memory_order();
  return fmt::format("{} tiles of {}, to the axes {}", output_blocks(),
                     fmt::join(std::span(tile_.shape).first(tile_.rank), "x"),
                     fmt::join(order.rend() - tile_.rank, order.rend(), ","));
}

void PermutePlan::walk(StepSink& sink, bool /*reads_output*/) const {
  const Tensor& whole = argument(output).tensor;
  const auto order = whole.memory_order();  // So that a file is written roughly from its start.
  for (Index index = 0, count = output_blocks(); index < count; ++index) {
    Box box;
    Index rest = index;
    for (const int axis : std::span(order).first(whole.rank)) {
      const Index tiles = divide_up(whole.shape[axis], tile_.shape[axis]);
      box.start[axis] = rest % tiles * tile_.shape[axis];
      box.shape[axis] = std::min(tile_.shape[axis], whole.shape[axis] - box.start[axis]);
      rest /= tiles;
    }
    const int stream = static_cast<int>(index % streams());
    const Tile in = {.argument = input,
                     .row = index,
                     .rows = 1,
                     .cols = Tensor{whole.rank, box.shape}.elements(),
                     .slot = stream * slots_per_stream,
                     .box = box};
    Tile out = in;
    out.argument = output;
    out.slot = in.slot + 1;
    out.use = Use::write;
    sink.upload(in, stream);
    sink.compute({{in, out}}, stream);
    sink.download(out, stream);
  }
}

}  // namespace tilewright
