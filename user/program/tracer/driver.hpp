// The driver's functions that the tracer calls. They are looked up in the driver that has loaded
// the tracer, so that the tracer can be built, and loaded for a check, where there is none.
#pragma once

#include <cuda.h>
#include <dlfcn.h>

#include <array>

namespace tilewright::tracer {

inline void* driver_symbol(const char* name) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  return dlsym(driver, name);
}

/// `DRIVER(cuCtxSynchronize)()` calls that function.
#define DRIVER(function)                                                                         \
  ([] {                                                                                          \
    static const auto found = reinterpret_cast<decltype(&(function))>(driver_symbol(#function)); \
    return found;                                                                                \
  }())

/// What lies at an address. All is 0 for pageable host memory, which CUDA does not know.
struct Memory {
  unsigned type = 0;  ///< Managed memory counts as CU_MEMORYTYPE_DEVICE.
  unsigned managed = 0;
  unsigned long long buffer = 0;

  static Memory at(CUdeviceptr address) {
    Memory memory;
    std::array asked = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                        CU_POINTER_ATTRIBUTE_BUFFER_ID};
    std::array<void*, 3> answers = {&memory.type, &memory.managed, &memory.buffer};
    DRIVER(cuPointerGetAttributes)(asked.size(), asked.data(), answers.data(), address);
    return memory;
  }
};

}  // namespace tilewright::tracer
