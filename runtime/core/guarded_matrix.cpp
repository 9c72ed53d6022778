#include "runtime/core/guarded_matrix.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <vector>

#include "device/cuda_check.hpp"
#include "io/quantities.hpp"
#include "runtime/core/checksum.cuh"
#include "runtime/embedded.hpp"

namespace tilewright {
namespace {

constexpr std::size_t guard_bytes = 64 * kib;
constexpr std::size_t band_bytes = 64 * mib;
constexpr Index elements_per_task = 1 << 15;
constexpr Geometry checksum_grid = {.blocks = 1024, .threads = 256};

using Word = unsigned long long;

/// A 16-bit pattern from 0xfff0 to 0xfffe, repeated, is a NaN in every floating-point type.
std::vector<unsigned char> guard_for(std::size_t position) {
  std::vector<unsigned char> guard(guard_bytes, GuardedMatrix::poison_byte);
  for (std::size_t i = 0; i < guard.size(); i += 2) guard[i] = 0xf0 + position % 15;
  return guard;
}

KernelSource checksum_source() {
  const std::string file = "runtime/core/checksum.cuh";
  return {"checksum", file, with_includes(file, runtime_files()), {}};
}

}  // namespace

GuardedMatrix::GuardedMatrix(const Matrix& shape, int element_bytes, Place place, Device& device,
                             std::size_t position)
    : device_(device),
      element_bytes_(element_bytes),
      bytes_(elements(shape) * element_bytes),
      guarded_bytes_(round_up(bytes_ + 2 * guard_bytes, sizeof(Word))),
      guard_(guard_for(position)),
      matrix_(shape),
      stream_(device.create_stream("tilewright check")) {
  const bool on_gpu = place == Place::device && device.info().is_gpu();
  if (!on_gpu) require_host_room(static_cast<double>(bytes_));
  memory_ = device.allocate(guarded_bytes_, place);
  matrix_.data = memory_.get() + guard_bytes;
  if (on_gpu)
    staging_ = device.allocate(std::clamp(bytes_, checksum_grid.blocks * sizeof(Word), band_bytes),
                               Place::pinned);
  poison();
}

void GuardedMatrix::poison() {
  std::byte* const data = memory_.get() + guard_bytes;
  const std::size_t rest = guarded_bytes_ - guard_bytes;
  if (staging_) {
    stream_->fill(data, poison_byte, rest);
  } else {
#pragma omp parallel for if (bytes_ > mib)
    for (std::size_t done = 0; done < rest; done += mib)
      std::memset(data + done, poison_byte, std::min(mib, rest - done));
  }
  for (std::byte* const guard : {memory_.get(), data + bytes_}) {
    if (staging_) {
      stream_->copy({guard, guard_.data(), guard_bytes});
    } else {
      std::memcpy(guard, guard_.data(), guard_bytes);
    }
  }
  stream_->synchronize();
}

bool GuardedMatrix::guards_intact() {
  std::vector<unsigned char> guards(2 * guard_bytes);
  stream_->copy({.to = guards.data(),
                 .from = memory_.get(),
                 .row_bytes = guard_bytes,
                 .rows = 2,
                 .from_pitch = guard_bytes + bytes_});
  stream_->synchronize();
  return std::equal(guard_.begin(), guard_.end(), guards.begin()) &&
         std::equal(guard_.begin(), guard_.end(), guards.begin() + guard_bytes);
}

std::uint64_t GuardedMatrix::checksum() {
  const auto* const words = reinterpret_cast<const Word*>(memory_.get());
  const std::size_t count = guarded_bytes_ / sizeof(Word);
  if (!staging_) {
    Word sum = 0;
#pragma omp parallel for reduction(+ : sum) if (bytes_ > mib)
    for (std::size_t i = 0; i < count; ++i) sum += checksum_term(words[i], i);
    return sum;
  }
  if (!checksum_kernel_) checksum_kernel_.emplace(checksum_source(), device_.info());
  void* on_device = nullptr;
  check(cudaHostGetDevicePointer(&on_device, staging_.get(), 0), "cudaHostGetDevicePointer");
  checksum_kernel_->launch(*stream_, checksum_grid,
                           ChecksumArguments{words, count, static_cast<Word*>(on_device)});
  stream_->synchronize();
  const auto* const block_sums = reinterpret_cast<const Word*>(staging_.get());
  return std::accumulate(block_sums, block_sums + checksum_grid.blocks, Word{0});
}

void GuardedMatrix::write(const Visitor& visit) { visit_bands(visit, true); }
void GuardedMatrix::read(const Visitor& visit) { visit_bands(visit, false); }

void GuardedMatrix::visit_bands(const Visitor& visit, bool writing) {
  const auto move = [&](void* to, const void* from, std::size_t bytes) {
    stream_->copy({.to = to, .from = from, .row_bytes = bytes});
    stream_->synchronize();
  };
  for (std::size_t offset = 0; offset < bytes_; offset += band_bytes) {
    std::byte* band = static_cast<std::byte*>(matrix_.data) + offset;
    const std::size_t bytes = std::min(band_bytes, bytes_ - offset);
    if (staging_ && !writing) move(staging_.get(), band, bytes);
    visit_band(visit, offset / element_bytes_, bytes / element_bytes_,
               staging_ ? staging_.get() : band);
    if (staging_ && writing) move(band, staging_.get(), bytes);
  }
}

void GuardedMatrix::visit_band(const Visitor& visit, Index first, Index count,
                               std::byte* data) const {
#pragma omp parallel for schedule(dynamic, 4) if (count > 4 * elements_per_task)
  for (Index start = 0; start < count; start += elements_per_task) {
    const Index end = std::min(count, start + elements_per_task);
    Index row = (first + start) / visited_cols_;
    Index col = (first + start) % visited_cols_;
    for (Index at = start; at < end; ++row, col = 0) {
      const Index length = std::min(end - at, visited_cols_ - col);
      visit({row, col, length, data + at * element_bytes_});
      at += length;
    }
  }
}

}  // namespace tilewright
