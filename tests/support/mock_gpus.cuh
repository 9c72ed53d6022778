// The two GPUs behind the mock of CUDA: their contexts, allocations and lazy streams.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdlib>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "mock_cuda.hpp"

using Step = std::function<void()>;

struct CUctx_st {
  int gpu;
};
struct CUlib_st {
  std::string kernel;
  bool loaded = true;
};
struct CUuserObject_st {
  std::shared_ptr<void> owner;
};
struct CUgraph_st {
  unsigned long long id;
  std::vector<Step> steps;
  std::vector<std::shared_ptr<void>> user_objects;
};
struct CUstream_st {
  int gpu;
  std::deque<Step> queue{};
  std::size_t done = 0;
  CUgraph_st* capture = nullptr;

  void run_to(std::size_t count) {
    while (done < count) {
      const Step step = std::move(queue.front());
      queue.pop_front();
      ++done;
      step();
    }
  }
  std::size_t length() const { return done + queue.size(); }
  cudaError_t add(Step step) {
    capture != nullptr ? capture->steps.push_back(step) : queue.push_back(step);
    return cudaSuccess;
  }
};
struct CUevent_st {
  CUstream_st* stream = nullptr;
  std::size_t position = 0;
  CUgraph_st* capture = nullptr;

  void reach() const {
    if (stream != nullptr) stream->run_to(position);
  }
};

namespace tilewright::test::mock {

struct Allocation {
  std::size_t bytes;
  int gpu;
  int serial;
};

inline MockCudaState state;
inline std::recursive_mutex mutex;
inline CUctx_st contexts[2] = {{0}, {1}};
inline thread_local CUctx_st* bound = nullptr;
inline std::list<CUstream_st> streams;
inline std::map<const char*, Allocation, std::greater<>> allocations;
inline int serials = 0;

inline void start_context(int gpu) {
  if (gpu == 0 && std::getenv("MOCK_CUDA_FORBIDS_GPU_0") != nullptr) std::abort();
  state.has_context[gpu] = true;
}

/// What any call that needs a context does. A thread that has none gets GPU 0's.
struct Call {
  Call() {
    if (bound == nullptr) bound = &contexts[0];
    start_context(bound->gpu);
  }
  std::scoped_lock<std::recursive_mutex> lock{mutex};
};

inline CUstream_st* new_stream() { return &streams.emplace_back(CUstream_st{bound->gpu}); }

inline CUstream_st& stream_of(cudaStream_t handle) {
  static CUstream_st* legacy[2] = {};
  thread_local CUstream_st* per_thread[2] = {};
  if (handle != nullptr && handle != cudaStreamLegacy && handle != cudaStreamPerThread)
    return *handle;
  CUstream_st*& stream = (handle == cudaStreamPerThread ? per_thread : legacy)[bound->gpu];
  if (stream == nullptr) stream = new_stream();
  return *stream;
}

inline const Allocation* allocation_of(const void* data) {
  const auto found = allocations.lower_bound(static_cast<const char*>(data));
  if (found == allocations.end() || data >= found->first + found->second.bytes) return nullptr;
  return &found->second;
}

inline int gpu_of(const void* data) { return allocation_of(data) ? allocation_of(data)->gpu : -1; }

}  // namespace tilewright::test::mock
