// The tracer: a library that the CUDA driver loads into a user's program, because
// CUDA_INJECTION64_PATH names it. CUPTI's activity records give it each kernel's time on the GPU's
// clock, and CUPTI's callbacks show it each CUDA call.
#include <cupti.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <map>
#include <mutex>

#include "user/program/trace_format.hpp"
#include "user/program/tracer/copies.hpp"
#include "user/program/tracer/driver.hpp"
#include "user/program/tracer/driver_calls.hpp"
#include "user/program/tracer/log.hpp"

namespace tilewright::tracer {
namespace {

constexpr std::size_t activity_buffer_bytes = 4 << 20;

pid_t traced_process = 0;
bool keeps_copies = false;
bool flushes_eagerly = false;
std::atomic<bool> busy = false;
thread_local bool in_tracer = false;   // The tracer's own CUDA calls are not the program's.
thread_local bool in_runtime = false;  // Whether a call of the runtime API is under way.

bool succeeded(CUptiResult result, const char* call) {
  const char* text = "an unknown error";
  if (result == CUPTI_SUCCESS) return true;
  cuptiGetResultString(result, &text);
  record("failure", call, "failed with", text);
  return false;
}

void CUPTIAPI lend_buffer(std::uint8_t** buffer, std::size_t* bytes, std::size_t* most_records) {
  *buffer = static_cast<std::uint8_t*>(std::malloc(activity_buffer_bytes));
  *bytes = *buffer == nullptr ? 0 : activity_buffer_bytes;
  *most_records = 0;
}

void CUPTIAPI read_buffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer,
                          std::size_t /*bytes*/, std::size_t valid_bytes) {
  static std::mutex mutex;
  static auto* const ids = new std::map<std::string, std::size_t>;  // It must outlive the exit.
  const std::lock_guard lock(mutex);
  std::string lines;
  for (CUpti_Activity* activity = nullptr;
       valid_bytes > 0 &&
       cuptiActivityGetNextRecord(buffer, valid_bytes, &activity) == CUPTI_SUCCESS;) {
    if (activity->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) continue;
    // Later versions of this record only add fields at its end.
    const auto& kernel = *reinterpret_cast<const CUpti_ActivityKernel9*>(activity);
    const auto [id, is_new] = ids->emplace(kernel.name == nullptr ? "?" : kernel.name, ids->size());
    if (is_new) lines += line("kernel", id->second, id->first);
    lines += line("launch", id->second, std::uint64_t{kernel.start}, std::uint64_t{kernel.end},
                  int{kernel.registersPerThread},
                  kernel.staticSharedMemory + kernel.dynamicSharedMemory);
  }
  std::free(buffer);
  std::size_t dropped = 0;
  cuptiActivityGetNumDroppedRecords(context, stream, &dropped);
  if (dropped > 0) lines += line("failure", "CUPTI dropped the records of", dropped, "launches");
  write_lines(lines);
}

/// The runtime's error codes are the driver's, wherever both have one.
void record_error(int code, const char* function) {
  const bool is_harmless = code == CUDA_ERROR_NOT_READY || code == CUDA_ERROR_DEINITIALIZED;
  if (code == CUDA_SUCCESS || is_harmless) return;
  const char* name = nullptr;
  DRIVER(cuGetErrorName)(static_cast<CUresult>(code), &name);
  record("error", code, function, name == nullptr ? "unnamed" : name);
}

/// Waits for the GPU, which also brings out a fault that the program never asked about.
void flush(std::uint32_t flags) {
  const bool was_busy = busy.exchange(false);
  const CUresult result = was_busy ? DRIVER(cuCtxSynchronize)() : CUDA_SUCCESS;
  if (result != CUDA_ERROR_INVALID_CONTEXT && result != CUDA_ERROR_CONTEXT_IS_DESTROYED)
    record_error(result, "cuCtxSynchronize");
  if (succeeded(cuptiActivityFlushAll(flags), "cuptiActivityFlushAll") && all_copies_kept())
    record("flushed");
}

void flush_at_exit() {
  if (getpid() != traced_process) return;  // A forked child inherits exit handlers.
  in_tracer = true;
  flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  in_tracer = false;
}

void note_work() {
  if (!busy.exchange(true)) record("busy");
  // Exit handlers run in reverse order. So this one runs before that of the CUDA runtime, which has
  // started by now, and finds the context still alive.
  [[maybe_unused]] static const int registered = std::atexit(flush_at_exit);
}

bool launches(std::string_view function) {
  return function.starts_with("cuLaunch") || function.starts_with("cuGraphLaunch");
}

void before_driver_call(std::string_view function) {
  if (launches(function) || function.starts_with("cuMemcpy")) note_work();
  const bool ends_context = function.starts_with("cuCtxDestroy") ||
                            function.starts_with("cuDevicePrimaryCtxReset") ||
                            function.starts_with("cuDevicePrimaryCtxRelease");
  if (ends_context && busy) flush(0);
}

void after_driver_call(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  const std::string_view function = call.functionName;
  const CUresult result = *static_cast<const CUresult*>(call.functionReturnValue);
  // The runtime probes the driver with calls that may fail, and reports what matters itself.
  if (!in_runtime || launches(function)) record_error(result, call.functionName);
  if (result == CUDA_SUCCESS && keeps_copies) follow_data(id, call);
}

/// These few functions of the runtime return something other than an error code.
bool returns_an_error_code(std::string_view function) {
  return function.starts_with("cuda") ? !function.starts_with("cudaGetError") &&
                                            !function.starts_with("cudaCreateChannelDesc")
                                      : function.starts_with("__cudaLaunchKernel");
}

bool waits_for_the_gpu(std::string_view function) {
  const auto has = [&](const char* part) { return function.find(part) != std::string_view::npos; };
  return has("Synchronize") || has("Free") || (has("Memcpy") && !has("Async") && !has("Graph"));
}

void CUPTIAPI on_call(void* /*unused*/, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                      const void* data) {
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  if (in_tracer || call.functionName == nullptr) return;
  in_tracer = true;
  const bool returns = call.callbackSite == CUPTI_API_EXIT;
  const bool has_result = returns && call.functionReturnValue != nullptr;
  if (domain == CUPTI_CB_DOMAIN_RUNTIME_API) {
    in_runtime = !returns;
    if (has_result && returns_an_error_code(call.functionName))
      record_error(*static_cast<const int*>(call.functionReturnValue), call.functionName);
    if (!returns && busy && std::string_view(call.functionName).starts_with("cudaDeviceReset"))
      flush(0);
  } else if (has_result) {
    after_driver_call(id, call);
  } else if (!returns) {
    before_driver_call(call.functionName);
  }
  if (flushes_eagerly && returns && !in_runtime && busy && waits_for_the_gpu(call.functionName))
    flush(0);
  in_tracer = false;
}

bool start() {
  const char* const folder = std::getenv(program::trace_folder_variable);
  if (folder == nullptr || !open_log(folder)) return false;
  traced_process = getpid();
  const char* const eagerly = std::getenv(program::trace_eagerly_variable);
  flushes_eagerly = eagerly != nullptr && *eagerly == '1';
  const char* const bytes = std::getenv(program::trace_bytes_variable);
  keeps_copies = bytes != nullptr;
  if (keeps_copies) keep_at_most(std::strtoull(bytes, nullptr, 10));

  CUpti_SubscriberHandle subscriber = nullptr;
  return succeeded(cuptiSubscribe(&subscriber, on_call, nullptr), "cuptiSubscribe") &&
         succeeded(cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API),
                   "cuptiEnableDomain") &&
         succeeded(cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API),
                   "cuptiEnableDomain") &&
         succeeded(cuptiActivityRegisterCallbacks(lend_buffer, read_buffer),
                   "cuptiActivityRegisterCallbacks") &&
         succeeded(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL),
                   "cuptiActivityEnable") &&
         std::atexit(flush_at_exit) == 0;
}

}  // namespace
}  // namespace tilewright::tracer

/// The driver calls this from cuInit, whether the program links the runtime statically or not.
// NOLINTNEXTLINE(readability-identifier-naming): the driver looks for this name.
extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
  static const bool started = tilewright::tracer::start();
  return started ? 1 : 0;
}
