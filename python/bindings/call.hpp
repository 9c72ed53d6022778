// How a call from Python runs: on the caller's stream, without the GIL, and open to Ctrl-C.
#pragma once

#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "python/bindings/array.hpp"

namespace tilewright::bindings {

/// The stream on which a call's arrays are ready. nanobind ignores DLPack's `stream` argument, so
/// each array's library is asked for its current stream.
class CallersStream {
 public:
  CallersStream() = default;
  CallersStream(std::initializer_list<const Array*> arrays);

  /// Needs the GIL.
  void add(const Array& array);
  /// That of the first array on a GPU.
  int gpu() const { return gpu_; }

  /// Runs `work` with the stream, or with none if every array is on the host. One stream orders
  /// the work only for libraries that share it. For any other, this waits before and afterwards.
  void run(const std::function<void(OptionalStream)>& work) const;

 private:
  int gpu_ = cpu_device;
  OptionalStream stream_;
  std::vector<std::pair<int, CUstream_st*>> others_;  ///< Each with its GPU.
  std::pair<nb::handle, int> last_asked_;             ///< A library and a GPU.
};

/// Like nanobind's gil_scoped_release, but safe in a daemon thread while Python exits.
class ReleasedGil {
 public:
  ReleasedGil() = default;
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil();

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

/// Releases the GIL for `work`. Python's signal handlers run between its steps, and what they
/// raise, or what `interrupt_with` was given, stops it and is raised here.
void run_interruptibly(const std::function<void()>& work);

/// For a callback inside `run_interruptibly`: stops the call, which then raises this error.
[[noreturn]] void interrupt_with(nb::python_error&& error);

/// Runs `work` with the caller's stream for these arrays, and interruptibly.
void run_on(std::initializer_list<const Array*> arrays,
            const std::function<void(OptionalStream)>& work);

}  // namespace tilewright::bindings
