add_library(tilewright_device STATIC
  arena.cpp
  compiler.cpp
  cpu_device.cpp
  cuda_check.cpp
  device_info.cpp
  gpu_device.cpp
  gpu_kernel.cpp
  host_memory.cpp
  kernel_source.cpp
  profiler_range.cpp)
tilewright_floor(tilewright_device)
target_link_libraries(tilewright_device
  PUBLIC tilewright_io CUDA::cudart OpenMP::OpenMP_CXX Threads::Threads
  PRIVATE tilewright_nvrtc ${CMAKE_DL_LIBS})
