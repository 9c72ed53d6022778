#include "python/bindings/call.hpp"

#include <unistd.h>

#include "device/capture.hpp"
#include "device/cuda_check.hpp"
#include "device/device_scope.hpp"
#include "io/interrupt.hpp"
#include "io/stopwatch.hpp"
#include "tilewright/error.hpp"

namespace tilewright::bindings {
namespace {

// Taking the GIL may wait for another thread, so it is not done at every step.
constexpr double seconds_between_checks = 0.05;

thread_local std::optional<nb::python_error> cause_of_interrupt;

void await(int gpu, CUstream_st* stream) {
  const DeviceScope scope(gpu);
  check(cudaStreamSynchronize(stream), "the work on an array's stream");
}

}  // namespace

CallersStream::CallersStream(std::initializer_list<const Array*> arrays) {
  for (const Array* const array : arrays) add(*array);
}

void CallersStream::add(const Array& array) {
  if (array.gpu == cpu_device ||
      (array.library.is(last_asked_.first) && array.gpu == last_asked_.second))
    return;
  last_asked_ = {array.library, array.gpu};
  if (gpu_ == cpu_device) gpu_ = array.gpu;
  static const nb::handle current_stream = PyUnicode_InternFromString("current_stream");
  const nb::object answer = array.library.attr(current_stream)(array.gpu);
  // A library that shows no stream has made its array ready for the default one, as DLPack asks.
  auto* const stream =
      answer.is_none() ? nullptr : static_cast<CUstream_st*>(PyLong_AsVoidPtr(answer.ptr()));
  if (answer.is_none() || array.gpu != gpu_ || stream_.value_or(stream) != stream) {
    others_.emplace_back(array.gpu, stream);
  } else {
    stream_ = stream;
  }
}

void CallersStream::run(const std::function<void(OptionalStream)>& work) const {
  if (others_.empty()) return work(stream_);
  CUstream_st* const stream = stream_.value_or(nullptr);
  if (const DeviceScope scope(gpu_); Capture::of(stream))
    throw InputError("a CUDA graph can capture a call only if all its arrays are on that stream");
  for (const auto& [gpu, other] : others_) await(gpu, other);
  work(stream);
  await(gpu_, stream);
}

// Before version 3.14, an exiting Python ends any thread that asks for the GIL by unwinding its
// stack, which aborts the process if it starts in a destructor. So the thread sleeps here instead.
ReleasedGil::~ReleasedGil() {
  try {
    PyEval_RestoreThread(state_);
  } catch (...) {
    while (true) pause();
  }
}

void run_interruptibly(const std::function<void()>& work) {
  Stopwatch unchecked;
  const InterruptScope scope([&] {
    if (unchecked.seconds() < seconds_between_checks) return false;
    const nb::gil_scoped_acquire gil;
    unchecked = {};
    if (PyErr_CheckSignals() != 0) interrupt_with(nb::python_error());
    return false;
  });
  try {
    const ReleasedGil released;
    work();
  } catch (const Interrupted&) {
    nb::python_error cause = std::move(cause_of_interrupt.value());
    cause_of_interrupt.reset();
    throw std::move(cause);
  }
}

void interrupt_with(nb::python_error&& error) {
  cause_of_interrupt.emplace(std::move(error));
  throw Interrupted();
}

void run_on(std::initializer_list<const Array*> arrays,
            const std::function<void(OptionalStream)>& work) {
  const CallersStream stream(arrays);
  run_interruptibly([&] { stream.run(work); });
}

}  // namespace tilewright::bindings
