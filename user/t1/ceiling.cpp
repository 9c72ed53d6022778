#include "user/t1/ceiling.hpp"

#include <algorithm>
#include <cmath>

#include "device/gpu_kernel.hpp"
#include "user/embedded.hpp"

namespace tilewright {
namespace {

constexpr double copy_efficiency = 0.85;  // A copy reaches about this share of the data sheet.
constexpr double longest_seconds = 0.25;
constexpr double most_copies = 256;  // They must all fit in a blocked stream's queue.

}  // namespace

Work work_of(const T1File& file, const Shape& size, const std::vector<Argument>& arguments) {
  const Field declared = file.kernel()["Work"];
  const auto amount = [&](const char* key, double usual) {
    if (!declared[key].present()) return usual;
    const double value = python::of_value(shared_number(declared[key], file.names(size))).as_real();
    if (!std::isfinite(value) || value <= 0) declared[key].refuse("must be above 0");
    return value;
  };
  double bytes = 0;
  for (const Argument& argument : arguments)
    bytes += argument.transfers * static_cast<double>(argument.bytes());
  return {.bytes = amount("Bytes", bytes), .flops = amount("Flops", 0)};
}

UserCeiling::UserCeiling(const Work& work, const std::vector<Argument>& arguments,
                         const PeakRates& peak)
    : work_(work), in_double_(std::ranges::any_of(arguments, [](const Argument& argument) {
        return argument.transfers > 0 && argument.type.kind == 'f' && argument.type.bytes == 8;
      })) {
  if (peak.bytes <= 0 || peak.float_flops <= 0) return;
  fma_seconds_ = work.flops / (in_double_ ? peak.double_flops : peak.float_flops);
  by_fma_ = fma_seconds_ > work.bytes / (copy_efficiency * peak.bytes);
}

KernelSource UserCeiling::fma_kernel() const {
  const std::string file = "user/t1/ceiling.cuh";
  return {in_double_ ? "fma_ceiling<double>" : "fma_ceiling<float>",
          file,
          with_includes(file, user_files()),
          {}};
}

Job UserCeiling::job(Device& device) const try {
  return by_fma_ ? fmas(device.info()) : copies(device);
} catch (const OutOfMemory&) {
  return {};
}

// Large work is several copies within one small buffer. That buffer must still be much larger than
// the L2 cache, or the later copies would not touch memory.
Job UserCeiling::copies(Device& device) const {
  const double room = static_cast<double>(std::max(8 * device.info().l2_bytes, 128 * mib));
  const double count = std::ceil(work_.bytes / room);
  if (work_.bytes < 2 || count > most_copies) return {};
  const auto half = static_cast<std::size_t>(work_.bytes / count / 2);
  if (2 * half > device.free_bytes() / 4) return {};
  const std::size_t offset = (half + 255) / 256 * 256;  // Misaligned copies are slower.
  const std::shared_ptr<std::byte> spare = device.allocate(offset + half, Place::device);
  return [spare, half, offset, count = static_cast<int>(count)](Stream& stream) {
    for (int i = 0; i < count; ++i) stream.copy({spare.get() + offset, spare.get(), half});
  };
}

Job UserCeiling::fmas(const DeviceInfo& gpu) const {
  if (fma_seconds_ > longest_seconds) return {};
  const Geometry geometry = {.blocks = std::int64_t{4} * gpu.processors, .threads = 256};
  return [kernel = GpuKernel(fma_kernel(), gpu), geometry,
          count = static_cast<long long>(work_.flops / 2)](Stream& stream) {
    kernel.launch(stream, geometry, count);
  };
}

}  // namespace tilewright
