#include "user/program/tracer/copies.hpp"

#include <algorithm>
#include <atomic>
#include <functional>
#include <memory>
#include <string_view>

#include "user/program/tracer/driver.hpp"
#include "user/program/tracer/log.hpp"

namespace tilewright::tracer {
namespace {

std::uint64_t byte_limit = 0;
std::atomic<std::uint64_t> next_offset = 0;
std::atomic<int> unfinished = 0;

/// A copy's place in the data file is fixed when it is issued, so that the order in the file does
/// not depend on which stream finishes first.
struct Reserved {
  HostRows rows;
  std::uint64_t offset;
  bool hashed;
};

Reserved reserve(const HostRows& rows) {
  const std::uint64_t bytes = rows.width * rows.rows;
  const bool hashed = next_offset + bytes > byte_limit;
  const std::uint64_t offset = next_offset.fetch_add(hashed ? sizeof(std::uint64_t) : bytes);
  if (hashed) {
    record("digest", offset);
  } else {
    record("copy", offset, rows.source == 0 ? 0 : Memory::at(rows.source).buffer, rows.source,
           rows.host, rows.width, rows.pitch, rows.rows);
  }
  return {rows, offset, hashed};
}

void write_out(const Reserved& reserved) {
  const HostRows& rows = reserved.rows;
  std::uint64_t hash = 0;
  for (std::size_t row = 0; row < rows.rows; ++row) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver gives addresses as integers.
    const std::string_view bytes(reinterpret_cast<const char*>(rows.host + row * rows.pitch),
                                 rows.width);
    if (reserved.hashed) {
      hash = hash * 0x100000001b3 + std::hash<std::string_view>()(bytes);
    } else {
      write_data(bytes.data(), bytes.size(), reserved.offset + row * rows.width);
    }
  }
  if (reserved.hashed) write_data(&hash, sizeof(hash), reserved.offset);
}

void CUDA_CB write_all_out(void* list) {
  const std::unique_ptr<std::vector<Reserved>> parts(static_cast<std::vector<Reserved>*>(list));
  std::ranges::for_each(*parts, write_out);
  --unfinished;
}

bool is_on_device(CUmemorytype type, CUdeviceptr address) {
  if (type == CU_MEMORYTYPE_UNIFIED) return Memory::at(address).type == CU_MEMORYTYPE_DEVICE;
  return type != CU_MEMORYTYPE_HOST;
}

/// The first slice of a 2D or 3D copy, whose descriptions have these fields in common.
template <class Description>
std::optional<HostRows> first_slice(const Description& copy) {
  if (copy.WidthInBytes == 0 || copy.Height == 0 ||
      !is_on_device(copy.srcMemoryType, copy.srcDevice) ||
      is_on_device(copy.dstMemoryType, copy.dstDevice))
    return std::nullopt;
  const CUdeviceptr host = copy.dstMemoryType == CU_MEMORYTYPE_HOST
                               ? reinterpret_cast<CUdeviceptr>(copy.dstHost)
                               : copy.dstDevice;
  const bool from_array = copy.srcMemoryType == CU_MEMORYTYPE_ARRAY;
  const bool dense = copy.dstPitch <= copy.WidthInBytes;
  return HostRows{
      .host = host + copy.dstY * copy.dstPitch + copy.dstXInBytes,
      .source = from_array ? 0 : copy.srcDevice + copy.srcY * copy.srcPitch + copy.srcXInBytes,
      .width = copy.WidthInBytes * (dense ? copy.Height : 1),
      .pitch = copy.dstPitch,
      .rows = dense ? 1 : copy.Height};
}

}  // namespace

Copy to_host(CUdeviceptr destination, CUdeviceptr source, std::size_t bytes) {
  if (bytes == 0 || (source != 0 && !is_on_device(CU_MEMORYTYPE_UNIFIED, source)) ||
      is_on_device(CU_MEMORYTYPE_UNIFIED, destination))
    return {};
  return {{.host = destination, .source = source, .width = bytes, .pitch = bytes}};
}

Copy to_host(const CUDA_MEMCPY2D& copy) {
  const std::optional<HostRows> rows = first_slice(copy);
  return rows ? Copy{*rows} : Copy();
}

Copy to_host(const CUDA_MEMCPY3D& copy) {
  const std::optional<HostRows> first = first_slice(copy);
  Copy slices;
  for (std::size_t z = 0; first && z < copy.Depth; ++z) {
    HostRows& slice = slices.emplace_back(*first);
    slice.host += (copy.dstZ + z) * copy.dstHeight * copy.dstPitch;
    if (slice.source != 0) slice.source += (copy.srcZ + z) * copy.srcHeight * copy.srcPitch;
  }
  return slices;
}

void keep_at_most(std::uint64_t bytes) { byte_limit = bytes; }

void keep(const Copy& copy, std::optional<CUstream> stream) {
  if (copy.empty()) return;
  // A captured copy has not run. It is kept when its graph is launched.
  CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
  if (stream) DRIVER(cuStreamIsCapturing)(*stream, &capture);
  if (capture != CU_STREAM_CAPTURE_STATUS_NONE) return;

  auto parts = std::make_unique<std::vector<Reserved>>();
  for (const HostRows& rows : copy) parts->push_back(reserve(rows));
  ++unfinished;
  // A host function runs after the copy, and before the program can learn that the copy is done.
  // A copy to pageable memory blocks anyway, and the program may reuse that memory at once.
  const bool pinned = stream && std::ranges::all_of(copy, [](const HostRows& rows) {
                        return Memory::at(rows.host).type == CU_MEMORYTYPE_HOST;
                      });
  std::vector<Reserved>* const list = parts.release();
  if (pinned && DRIVER(cuLaunchHostFunc)(*stream, write_all_out, list) == CUDA_SUCCESS) return;
  if (stream) DRIVER(cuStreamSynchronize)(*stream);
  write_all_out(list);
}

bool all_copies_kept() { return unfinished == 0; }

}  // namespace tilewright::tracer
