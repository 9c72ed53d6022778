#pragma once

#include <array>
#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "runtime/streaming/copy_pool.hpp"

namespace tilewright {

/// Copies between pageable memory and the device, through small pinned buffers that all cores fill
/// and empty. CUDA would do the same by itself, but on one thread and holding up the caller.
class Stager {
 public:
  /// Buffers and threads are sized to the largest copy, although a larger one works too.
  Stager(Device& device, Meter& meter, std::size_t largest_copy, int cores);

  /// Returns once the source has been read.
  void upload(const Copy& copy, Stream& stream) { upload(std::span(&copy, 1), stream); }
  /// The target is whole only after `finish`.
  void download(const Copy& copy, Stream& stream) { download(std::span(&copy, 1), stream); }
  /// Copies that follow each other on the device share a buffer, and cross PCIe as one.
  void upload(std::span<const Copy> copies, Stream& stream);
  void download(std::span<const Copy> copies, Stream& stream);
  /// Returns, or throws, only once no thread touches a source or a target.
  void finish();

 private:
  struct Buffer {
    std::byte* data = nullptr;
    std::unique_ptr<Event> crossed;  ///< Recorded when its bytes have crossed PCIe.
    CopyPool::Pending pending = 0;
    Copy crossing;               ///< Between it and the device.
    std::vector<Copy> scatters;  ///< From it to a download's targets.
  };

  void send_oldest(Stream& stream);
  void empty_arrivals();
  template <class Condition>
  void work_until(const Condition& condition);

  Meter& meter_;
  std::size_t buffer_bytes_;
  Memory memory_;
  // There are more buffers for downloads than for uploads, because a download waits for its tile's
  // upload and its kernel.
  std::array<Buffer, 6> up_;
  std::array<Buffer, 10> down_;
  std::size_t uploads_ = 0;
  std::size_t downloads_ = 0;
  std::deque<Buffer*> filling_;
  std::deque<Buffer*> arriving_;
  CopyPool pool_;
};

}  // namespace tilewright
