#pragma once

#include <numeric>

#include "io/files.hpp"
#include "support/host_kernel.hpp"
#include "support/support.hpp"
#include "user/streaming/streamed_calls.hpp"
#include "user/t1/spec_to_t1.hpp"

namespace tilewright::test {

using Split = KernelSpec::Split;

inline const std::filesystem::path examples = TILEWRIGHT_SOURCE_DIR "/examples";

/// `TunedKernel::stream`, but on the CPU too.
class Streamed {
 public:
  Streamed(int device, std::size_t limit, const T1File& file, const Shape& size = {})
      : context_({.device = device, .memory_limit = limit}),
        kernel_(file, size, loaders_for(device)),
        calls_(detail::Runtime::of(context_), kernel_) {
    const DeviceInfo& info = detail::Runtime::of(context_).device().info();
    const DeviceScope scope(info);
    resident_ = kernel_.load(kernel_.reference_author(), info);
  }
  /// The source defines the kernel `k`.
  Streamed(int device, std::size_t limit, const std::string& source, KernelSpec spec)
      : Streamed(device, limit, file_of(source, std::move(spec))) {}

  template <class... Arguments>
  Run operator()(Arguments&&... arguments) {
    const std::vector<detail::StreamArgument> all = {detail::stream_argument(arguments)...};
    return calls_.run(all, resident_, {});
  }

 private:
  static T1File file_of(const std::string& source, KernelSpec spec) {
    spec.name = "k";
    spec.file = scratch() / "k.cu";
    replace_file(spec.file, source);
    return {to_t1(spec), "the KernelSpec"};
  }

  Context context_;
  UserKernel kernel_;
  LoadedKernel resident_;
  StreamedCalls calls_;
};

/// One thread for each of n rows.
inline KernelSpec thread_a_row(std::int64_t n, std::vector<KernelSpec::Array> arrays) {
  KernelSpec spec;
  spec.problem_size = {n};
  spec.block = {"64"};
  spec.grid = {"math.ceil(ProblemSize[0] / 64)"};
  spec.split_grid = {'X', "64"};
  spec.arrays = std::move(arrays);
  return spec;
}

/// Small whole numbers, whose sums are exact, and that repeat only after a long time.
template <class T>
std::vector<T> pattern(std::size_t count, std::size_t seed = 0) {
  std::vector<T> numbers(count);
  for (std::size_t i = 0; i < count; ++i)
    numbers[i] = static_cast<T>((i * 7919 + i / 101 + seed) % 97);
  return numbers;
}

}  // namespace tilewright::test
