#include "kernels/map/detail/workload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "runtime/core/random_bits.hpp"
#include "runtime/executable.hpp"

namespace tilewright {

constexpr Index plain_launch_bytes = 32 * mib;

MapWorkload::MapWorkload(const MapOperation& operation, const Problem& problem, Device& device)
    : MatrixWorkload(operation, problem, device), sample_(operation.inputs().sample) {
  arguments_.scalars = operation.function().scalars(operation.inputs().arguments);
  in().visit_as_one_row();
  out().visit_as_one_row();
  renew_inputs();
}

void MapWorkload::write_inputs() {
  in().write([&](const Segment& part) {
    for (Index done = 0; done < part.count && !sample_.empty();) {
      const std::size_t from = (part.col + done + seed_ * in().matrix().cols) % sample_.size();
      done += sample_.copy(reinterpret_cast<char*>(part.data + done), part.count - done, from);
    }
    // Each four bytes are a float of a size from 0.5 to 1, and each eight a normal double too.
    for (Index done = 0; done < part.count && sample_.empty(); done += 8) {
      const std::uint64_t bits =
          (random_bits(seed_, part.col + done) & 0x807fffff'807fffff) | 0x3f000000'3f000000;
      std::memcpy(part.data + done, &bits, std::min<Index>(8, part.count - done));
    }
  });
}

Job MapWorkload::ceiling() {
  if (problem_.streamed()) return pcie_ceiling();
  const std::size_t bytes = arguments_.bytes() / 2;
  const std::shared_ptr<std::byte> spare = device_.allocate(2 * bytes, Place::device);
  return [spare, bytes](Stream& stream) {
    stream.copy({.to = spare.get(), .from = spare.get() + bytes, .row_bytes = bytes});
  };
}

void MapWorkload::launch_plainly(Stream& stream) {
  const Index in_bytes = in().matrix().cols;
  const Index out_bytes = out().matrix().cols;
  const Index band =
      std::min(in().matrix().rows, divide_up(plain_launch_bytes, in_bytes + out_bytes));
  const Problem resident = {problem_.op, problem_.dtype, {band}};
  Executable plain(operation_, resident, candidates(operation_, resident, device_.info()).front(),
                   device_);
  const Memory in_band = device_.allocate(band * in_bytes, Place::device);
  const Memory out_band = device_.allocate(band * out_bytes, Place::device);

  const auto launch = [&](Index first, Index count, unsigned char before, void* result) {
    Arguments part = arguments_;
    part[0].set_matrix({in_band.get(), count, in_bytes, in_bytes});
    part[1].set_matrix({out_band.get(), count, out_bytes, out_bytes});
    part[1].first_row = first;
    stream.copy({in_band.get(), address_of<std::byte>(in().matrix(), first, 0), part[0].bytes()});
    stream.fill(out_band.get(), before, part[1].bytes());
    plain.run(part, stream);
    stream.copy({result, out_band.get(), part[1].bytes()});
    stream.synchronize();
  };

  std::vector<std::byte> over_zeros(out_bytes);
  std::vector<std::byte> over_ones(out_bytes);
  launch(0, 1, 0, over_zeros.data());
  launch(0, 1, 0xff, over_ones.data());
  padding_.resize(out_bytes);
  for (Index i = 0; i < out_bytes; ++i) padding_[i] = over_zeros[i] != over_ones[i];

  if (!expected_) {
    require_host_room(static_cast<double>(elements(out().matrix())));
    expected_ = device_.allocate(elements(out().matrix()), Place::pinned);
  }
  for (Index first = 0; first < in().matrix().rows; first += band) {
    launch(first, std::min(band, in().matrix().rows - first), 0,
           expected_.get() + first * out_bytes);
  }
  expected_seed_ = seed_;
}

void MapWorkload::write_output() {
  if (expected_seed_ != seed_) launch_plainly(device_.callers_stream(nullptr));
  out().poison();
}

std::optional<std::string> MapWorkload::judge_output() {
  std::atomic<Index> wrong = 0;
  out().read([&](const Segment& part) {
    const std::byte* const expected = expected_.get() + part.col;
    if (std::memcmp(part.data, expected, part.count) == 0) return;
    Index differing = 0;
    for (Index i = 0; i < part.count; ++i) {
      differing +=
          part.data[i] != expected[i] && !padding_[(part.col + i) % padding_.size()] ? 1 : 0;
    }
    wrong += differing;
  });
  if (wrong == 0) return std::nullopt;
  return fmt::format("{} of {} bytes differ from a plain launch's", wrong.load(),
                     elements(out().matrix()));
}

}  // namespace tilewright
