file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(tilewright_device STATIC ${sources})
tilewright_layer(tilewright_device)
list(GET CUDAToolkit_INCLUDE_DIRS 0 toolkit_headers)
set_source_files_properties(run_nvrtc.cpp PROPERTIES
  COMPILE_DEFINITIONS TILEWRIGHT_TOOLKIT_HEADERS="${toolkit_headers}")
target_link_libraries(tilewright_device
  PUBLIC tilewright_io CUDA::cudart OpenMP::OpenMP_CXX Threads::Threads
  PRIVATE tilewright_nvrtc ${CMAKE_DL_LIBS})
