#include "cli/jobs/float_conversion.hpp"

#include <fmt/format.h>

#include "kernels/gemm/detail/number.hpp"

namespace tilewright {
namespace {

/// Converts numbers in place, batch by batch. Those that grow go from the end to the start, and
/// those that shrink the other way, so that none is overwritten before it is read.
FileMatrix::Convert converter(Index from_bytes, Index to_bytes) {
  const NumberFormat& from = gemm_format(fmt::format("f{}", 8 * from_bytes));
  const NumberFormat& to = gemm_format(fmt::format("f{}", 8 * to_bytes));
  return [&from, &to](std::byte* data, Index count) {
    in_batches(count, [&](Index done, std::span<double> values) {
      const Index first = to.bytes > from.bytes ? count - done - std::ssize(values) : done;
      from.widen(data + first * from.bytes, values);
      to.narrow(values, data + first * to.bytes);
    });
  };
}

}  // namespace

FileMatrix widened(FileMatrix source, int bytes) {
  if (source.file != nullptr && source.element_bytes != bytes)
    source.conversion = {bytes, converter(source.element_bytes, bytes)};
  return source;
}

FileMatrix narrowed(FileMatrix target, int bytes) {
  if (target.element_bytes != bytes)
    target.conversion = {bytes, converter(bytes, target.element_bytes)};
  return target;
}

}  // namespace tilewright
