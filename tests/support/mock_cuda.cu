// The mock's entry points, but for those of mock_kernels.cu. See mock_cuda.hpp. The test that needs
// it builds both files, as plain C++.
#include <cuda.h>
#include <dlfcn.h>

#include <cstring>
#include <utility>

#include "mock_gpus.cuh"

using namespace tilewright::test::mock;

namespace {

cudaError_t add_copy(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                     std::size_t width, std::size_t rows, cudaStream_t stream) {
  return stream_of(stream).add([=] {
    for (std::size_t row = 0; row < rows; ++row) {
      std::memcpy(static_cast<char*>(to) + row * to_pitch,
                  static_cast<const char*>(from) + row * from_pitch, width);
    }
  });
}

void run_all_of(int gpu) {
  for (CUstream_st& stream : streams) {
    if (stream.gpu == gpu) stream.run_to(stream.length());
  }
}

}  // namespace

extern "C" {

tilewright::test::MockCudaState* mock_cuda_state() { return &state; }

// The driver.

CUresult cuGetProcAddress(const char* name, void** function, int version, cuuint64_t,
                          CUdriverProcAddressQueryResult*) {
  if (version > state.driver_version) return CUDA_ERROR_INVALID_VALUE;
  *function = dlsym(RTLD_DEFAULT, name);
  return CUDA_SUCCESS;
}
CUresult cuCtxGetCurrent(CUcontext* context) {
  *context = bound;
  return CUDA_SUCCESS;
}
CUresult cuCtxSetCurrent(CUcontext context) {
  bound = context;
  return CUDA_SUCCESS;
}
CUresult cuDeviceGet(CUdevice* device, int gpu) {
  *device = gpu;
  return CUDA_SUCCESS;
}
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice gpu) {
  start_context(gpu);
  *context = &contexts[gpu];
  return CUDA_SUCCESS;
}
CUresult cuDevicePrimaryCtxGetState(CUdevice gpu, unsigned*, int* active) {
  *active = state.has_context[gpu];
  return CUDA_SUCCESS;
}
CUresult cuPointerGetAttribute(void*, CUpointer_attribute, CUdeviceptr) {
  return CUDA_ERROR_INVALID_VALUE;
}

// Devices.

cudaError_t cudaGetLastError() { return cudaSuccess; }
cudaError_t cudaDriverGetVersion(int* version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}
cudaError_t cudaGetDeviceCount(int* count) {
  *count = 2;
  return cudaSuccess;
}
cudaError_t cudaGetDevice(int* gpu) {
  *gpu = bound ? bound->gpu : 0;
  return cudaSuccess;
}
cudaError_t cudaSetDevice(int gpu) {
  bound = &contexts[gpu];
  const Call call;
  return cudaSuccess;
}
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int) {
  std::strcpy(properties->name, "Mock");
  properties->major = 8;
  properties->multiProcessorCount = 64;
  properties->l2CacheSize = 4 << 20;
  properties->sharedMemPerBlockOptin = 99 << 10;
  properties->totalGlobalMem = state.capacity;
  return cudaSuccess;
}
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr, int) {
  *value = 0;
  return cudaSuccess;
}
cudaError_t cudaDeviceSynchronize() {
  const Call call;
  run_all_of(bound->gpu);
  return cudaSuccess;
}
cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode*) {
  const Call call;
  return cudaSuccess;
}

// Memory. All of it is as a pool's, which a plain copy cannot move between GPUs.

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  const Call call;
  ++state.slow_calls;
  *total = state.capacity;
  *free = *total - state.allocated_bytes;
  return cudaSuccess;
}
cudaError_t cudaMalloc(void** data, size_t bytes) {
  const Call call;
  ++state.slow_calls;
  if (state.allocated_bytes + bytes > state.capacity) return cudaErrorMemoryAllocation;
  *data = std::aligned_alloc(256, bytes / 256 * 256 + 256);
  allocations[static_cast<char*>(*data)] = {bytes, bound->gpu, ++serials};
  state.allocated_bytes += bytes;
  return cudaSuccess;
}
cudaError_t cudaFree(void* data) {
  const Call call;
  state.allocated_bytes -= allocations.extract(static_cast<char*>(data)).mapped().bytes;
  std::free(data);
  return cudaSuccess;
}
cudaError_t cudaHostRegister(void*, size_t, unsigned) {
  const Call call;
  ++state.slow_calls;
  return cudaSuccess;
}
cudaError_t cudaHostUnregister(void*) {
  const Call call;
  return cudaSuccess;
}
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* data) {
  const Call call;
  attributes->device = gpu_of(data);
  attributes->type = attributes->device < 0 ? cudaMemoryTypeUnregistered : cudaMemoryTypeDevice;
  return cudaSuccess;
}
cudaError_t cudaMemsetAsync(void* data, int byte, size_t bytes, cudaStream_t stream) {
  const Call call;
  return stream_of(stream).add([=] { std::memset(data, byte, bytes); });
}
cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t width, size_t rows, cudaMemcpyKind, cudaStream_t stream) {
  const Call call;
  if (gpu_of(to) >= 0 && gpu_of(from) >= 0 && gpu_of(to) != gpu_of(from))
    return cudaErrorInvalidValue;
  return add_copy(to, to_pitch, from, from_pitch, width, rows, stream);
}
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return cudaMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}
cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* p, cudaStream_t stream) {
  const Call call;
  if (gpu_of(p->dstPtr.ptr) != p->dstDevice || gpu_of(p->srcPtr.ptr) != p->srcDevice)
    return cudaErrorInvalidValue;
  return add_copy(p->dstPtr.ptr, p->dstPtr.pitch, p->srcPtr.ptr, p->srcPtr.pitch, p->extent.width,
                  p->extent.height, stream);
}
cudaError_t cudaMemcpyPeerAsync(void* to, int to_gpu, const void* from, int from_gpu, size_t bytes,
                                cudaStream_t stream) {
  const Call call;
  if (gpu_of(to) != to_gpu || gpu_of(from) != from_gpu) return cudaErrorInvalidValue;
  return add_copy(to, bytes, from, bytes, bytes, 1, stream);
}

// Streams and events.

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) {
  const Call call;
  ++state.slow_calls;
  *stream = new_stream();
  return cudaSuccess;
}
cudaError_t cudaStreamDestroy(cudaStream_t) {
  const Call call;
  return cudaSuccess;
}
cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
  const Call call;
  CUstream_st& stream = stream_of(handle);
  if (stream.capture != nullptr) return cudaErrorStreamCaptureUnsupported;
  stream.run_to(stream.length());
  return cudaSuccess;
}
cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event, unsigned) {
  const Call call;
  CUstream_st& stream = stream_of(handle);
  if (event->capture != stream.capture) return cudaErrorStreamCaptureIsolation;
  return stream.capture != nullptr ? cudaSuccess : stream.add([then = *event] { then.reach(); });
}
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) {
  const Call call;
  *event = new CUevent_st;
  return cudaSuccess;
}
cudaError_t cudaEventDestroy(cudaEvent_t event) {
  const Call call;
  delete event;
  return cudaSuccess;
}
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t handle) {
  const Call call;
  CUstream_st& stream = stream_of(handle);
  *event = {&stream, stream.length(), stream.capture};
  return cudaSuccess;
}
cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  const Call call;
  if (event->capture != nullptr) return cudaErrorCapturedEvent;
  event->reach();
  return cudaSuccess;
}
// Polling would never end if it did not run the work too.
cudaError_t cudaEventQuery(cudaEvent_t event) { return cudaEventSynchronize(event); }
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t, cudaEvent_t) {
  *milliseconds = 1;
  return cudaSuccess;
}

// Graphs. An executable graph is a copy, which shares the user objects.

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
  static unsigned long long captures = 0;
  const Call call;
  stream_of(stream).capture = new CUgraph_st{++captures};
  return cudaSuccess;
}
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  const Call call;
  *graph = std::exchange(stream_of(stream).capture, nullptr);
  return cudaSuccess;
}
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                     unsigned long long* id, cudaGraph_t* graph,
                                     const cudaGraphNode_t**,
#if CUDART_VERSION >= 13000
                                     const cudaGraphEdgeData**,
#endif
                                     size_t*) {
  const Call call;
  *graph = stream_of(stream).capture;
  *status = *graph != nullptr ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  *id = *graph != nullptr ? (*graph)->id : 0;
  return cudaSuccess;
}
cudaError_t cudaUserObjectCreate(cudaUserObject_t* object, void* data, cudaHostFn_t destroy,
                                 unsigned, unsigned) {
  *object = new CUuserObject_st{{data, destroy}};
  return cudaSuccess;
}
cudaError_t cudaGraphRetainUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned,
                                      unsigned) {
  graph->user_objects.push_back(object->owner);
  delete object;
  return cudaSuccess;
}
cudaError_t cudaGraphInstantiate(cudaGraphExec_t* copy, cudaGraph_t graph, unsigned long long) {
  *copy = reinterpret_cast<cudaGraphExec_t>(new CUgraph_st(*graph));
  return cudaSuccess;
}
cudaError_t cudaGraphLaunch(cudaGraphExec_t copy, cudaStream_t stream) {
  const Call call;
  return stream_of(stream).add([graph = *reinterpret_cast<CUgraph_st*>(copy)] {
    for (const Step& step : graph.steps) step();
  });
}
cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t copy) {
  return cudaGraphDestroy(reinterpret_cast<cudaGraph_t>(copy));
}

}  // extern "C"
