#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct CUstream_st;  // What cudaStream_t points at.

namespace tilewright {

inline constexpr int any_device = -2;  ///< GPU 0, or the CPU where there is no GPU.
inline constexpr int cpu_device = -1;

/// What a tuning minimises. A problem has one stored winner for each.
enum class Objective { time, energy };

struct ContextOptions {
  int device = any_device;  ///< A CUDA device number, `cpu_device` or `any_device`.
  /// Device bytes that a call may allocate. 0 stands for 80% of what is free. A call takes less if
  /// the device has no room.
  std::size_t memory_limit = 0;
  /// An extra `best.json`, or its folder, to search. In a tie it wins over the user's store.
  std::string configs{};
  /// Never run a GEMM with cuBLAS, even where tuning found that faster or nothing was tuned.
  bool own_kernels_only = false;
  /// With `energy`, winners of `tune --objective energy` are preferred to the fastest.
  Objective objective = Objective::time;
};

/// How closely the best stored entry matches the call's problem. Unless that is exact, a resident
/// GEMM runs what a model expects to be fastest.
enum class Match {
  exact,         ///< This problem, on this kind of device.
  nearest,       ///< The most similar problem on this kind of device.
  other_device,  ///< The most similar problem on another device.
  fallback,      ///< No stored entry fits, so the default, the model's choice or cuBLAS ran.
};

/// "exact", "nearest", "other-device" or "default".
std::string_view to_string(Match match);

/// What a call did. Its string views stay valid until the program ends.
struct Run {
  std::string_view variant;
  std::string_view config;  ///< The variant's parameters, as in "threads=256,tile=64".
  Match match = Match::fallback;
  bool stale = false;          ///< Tuned with another kernel source, toolkit or driver.
  std::size_t peak_bytes = 0;  ///< Device memory used in addition to the operands.
  double seconds = 0;          ///< Wall time of the work, or 0 if it was only enqueued.
  /// On host data, the stage that was busy the longest: "upload", "compute", "download", "host
  /// staging" or "pinning".
  std::string_view bottleneck{};
};

/// With a stream, a call on device memory is enqueued there and returns at once, and can be
/// captured in a CUDA graph. A call on host memory or on the CPU waits for the stream's earlier
/// work, and so does one on another GPU's memory, or on device memory that is not aligned to its
/// element's size. Without a stream, a call returns when it is done.
using OptionalStream = std::optional<CUstream_st*>;

namespace detail {
class Runtime;
}  // namespace detail

/// One device, with its tuned configurations and loaded kernels. Use it from one thread at a time.
/// Work that it has enqueued, and graphs that its calls were captured into, may outlive it.
class Context {
 public:
  explicit Context(const ContextOptions& options = {});
  Context(Context&& other) noexcept;
  Context& operator=(Context&& other) noexcept;
  ~Context();

  const std::string& device_name() const;

  /// The device memory that the context keeps between calls: scratch, the buffers of the last call
  /// on host data, and factors. What only CUDA graphs still own is not counted.
  std::size_t held_bytes() const;
  /// Frees that memory, once the work that uses it is done. Later calls allocate it again.
  void release_memory();

 private:
  friend class detail::Runtime;
  std::unique_ptr<detail::Runtime> runtime_;
};

}  // namespace tilewright
