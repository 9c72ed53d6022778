// `memcpy` on a row of a few KiB waits twice: for each line of the source, because the hardware's
// prefetcher starts afresh on each page, and for each line of the target, which it reads before
// writing. Prefetching a row ahead and using non-temporal stores removes both waits.
#include "runtime/streaming/host_copy.hpp"

#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace tilewright {
namespace {

constexpr std::size_t line_bytes = 64;
constexpr std::size_t farthest_prefetch = 4096;

#if defined(__SSE2__) && !defined(__SANITIZE_THREAD__)  // TSan cannot see these stores.
void store_line(std::byte* to, const std::byte* from) {
  for (std::size_t i = 0; i < line_bytes; i += sizeof(__m128i)) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + i),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + i)));
  }
}
/// Non-temporal stores need this fence before other cores see them, whatever else orders threads.
void publish_stores() { _mm_sfence(); }
#else
void store_line(std::byte* to, const std::byte* from) { std::memcpy(to, from, line_bytes); }
void publish_stores() {}
#endif

void copy_row(std::byte* to, const std::byte* from, const std::byte* next_from, std::size_t bytes) {
  const std::size_t ahead = std::min(bytes, farthest_prefetch);
  std::size_t done = std::min(bytes, -reinterpret_cast<std::uintptr_t>(to) % line_bytes);
  std::memcpy(to, from, done);
  for (; done + line_bytes <= bytes; done += line_bytes) {
    const std::size_t soon = done + ahead;
    __builtin_prefetch(soon < bytes ? from + soon : next_from + (soon - bytes), 0, 2);
    store_line(to + done, from + done);
  }
  std::memcpy(to + done, from + done, bytes - done);
}

}  // namespace

void copy_non_temporal(const Copy& copy) {
  for (std::size_t row = 0; row < copy.rows; ++row) {
    const std::byte* from = static_cast<const std::byte*>(copy.from) + row * copy.from_pitch;
    copy_row(static_cast<std::byte*>(copy.to) + row * copy.to_pitch, from,
             row + 1 < copy.rows ? from + copy.from_pitch : from, copy.row_bytes);
  }
  publish_stores();
}

}  // namespace tilewright
