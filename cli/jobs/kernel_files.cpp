#include "cli/jobs/kernel_files.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/jobs/permute_files.hpp"

namespace tilewright {
namespace {

constexpr std::size_t longest_tile = 256 * mib;  // A longer one only delays the first write.

NpyType npy_type_of(const NumberType& type) {
  // NumPy has no bfloat16 and no 8-bit floats, so they are saved as plain bytes.
  const char kind = type.format == NumberType::Format::plain ? type.kind : 'V';
  const std::int64_t bytes = type.kind == 'V' ? type.element_bytes() : type.bytes;
  return parse_npy_type(
      fmt::format("'{}{}{}'", kind == 'V' || bytes == 1 ? '|' : '<', kind, bytes));
}

/// An output has the shape of a split input with as many numbers and rows, or else its own rows.
NpyHeader header_of(const KernelWork& work, const DeclaredArray& array) {
  const NumberType& type = work.argument(array.name).type;
  NpyHeader header = {npy_type_of(type)};
  if (const NpyFile* const own = work.files(array.name).input) {
    if (!own->header.type.big_endian) return {own->header.type, false, own->header.shape};
    if (own->header.type.bytes == header.type.bytes) return {header.type, false, own->header.shape};
  }
  const Index lanes = array.element_bytes / header.type.bytes;
  for (const DeclaredArray& other : work.code().layout.arrays) {
    const NpyFile* const input = work.files(other.name).input;
    if (input != nullptr && array.is_split() && other.is_split() && other.rows() == array.rows() &&
        input->header.elements() == array.elements * lanes)
      return {header.type, false, input->header.shape};
  }
  header.shape = {array.elements};
  if (array.row_size > 1 && array.elements % array.row_size == 0)
    header.shape = {array.rows(), array.row_size};
  if (lanes > 1) header.shape.push_back(lanes);
  return header;
}

FileMatrix source_of(FileJob& job, const NpyFile& input, const Matrix& shape) {
  const NpyHeader& header = input.header;
  FileMatrix matrix = in_c_order(job, input, shape);
  if (header.type.big_endian)
    matrix.swapped_bytes = static_cast<int>(header.type.bytes / (header.type.kind == 'c' ? 2 : 1));
  return matrix;
}

/// The same kind of plan as the device's, but with slots in host memory and slabs that suit a disk.
std::unique_ptr<SlabPlan> plan_on_host(const FileJob& job, const KernelWork& work) {
  const SlabLayout& layout = work.code().layout;
  Budget budget = {layout.arguments(work.code().blocks()), 0, pass_streams, 0};
  std::size_t split_bytes = 0;
  for (int i = 0; i < budget.arguments.size(); ++i) {
    budget.in_reach.at(i) = i == std::ssize(layout.arrays) || !layout.arrays[i].is_split();
    if (budget.in_reach.at(i)) continue;
    split_bytes += budget.arguments[i].bytes();
    if (work.files(layout.arrays[i].name).input == nullptr) budget.arguments[i].use = Use::write;
  }
  budget.limit = job.limit_to_divide(split_bytes);
  SlabPlan::Options options = {layout.cuts(layout.rows_per_block(work.config())), 1, true};
  options.blocks_per_slab =
      SlabPlan::blocks_within(budget, options, std::min(budget.limit / pass_streams, longest_tile));
  return std::make_unique<SlabPlan>(budget, options);
}

}  // namespace

const KernelWork& plan_kernel(FileJob& job, const KernelRequest& request) {
  auto owner = std::make_unique<KernelWork>(resolve(request, job), job);
  KernelWork& work = *owner;
  job.protect(work.kernel().file().resolve(work.kernel().file().kernel()["KernelFile"].text()));
  Pass pass = {work.kernel().name(), plan_on_host(job, work), {}, {}};
  for (int i = 0; const DeclaredArray& array : work.code().layout.arrays) {
    const int position = i++;
    const Matrix& shape = pass.arguments()[position];
    const std::optional<std::filesystem::path> output = work.files(array.name).output;

    if (array.use != Use::read && !array.is_split() && array.reduce == Reduce::none &&
        job.shard_sizes().size() > 1) {
      throw InputError(
          fmt::format("{} is written and has neither a Split nor a Reduce, so ranks cannot share "
                      "the work: add one, or run it in one process",
                      array.name));
    }
    if (!output) continue;
    const FileMatrix target = job.output(*output, header_of(work, array), shape, 1);
    if (array.is_split()) {
      pass.targets[position] = target;
    } else {
      work.write_whole(position, target);
    }
  }
  // A scratch file lies beside the first output, so the sources are added after the outputs.
  for (int i = 0; const DeclaredArray& array : work.code().layout.arrays) {
    const NpyFile* const input = array.is_split() ? work.files(array.name).input : nullptr;
    const Matrix& shape = pass.arguments()[i++];
    pass.sources.push_back(input != nullptr ? source_of(job, *input, shape) : FileMatrix());
  }
  job.add_on_device(std::move(pass), std::move(owner));
  return work;
}

}  // namespace tilewright
