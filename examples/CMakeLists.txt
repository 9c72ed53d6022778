foreach(example transpose transpose_inplace gemm map solve tune_kernel stream_kernel)
  add_executable(example-${example} ${example}.cpp)
  target_link_libraries(example-${example} PRIVATE Tilewright::tilewright)
endforeach()

add_executable(example-device-memory device_memory.cpp)
target_link_libraries(example-device-memory PRIVATE Tilewright::tilewright CUDA::cudart)

foreach(example launch_tuned tune_callable)
  add_executable(example-${example} ${example}.cpp)
  target_link_libraries(example-${example} PRIVATE Tilewright::tilewright CUDA::cudart)
endforeach()

# This one links nothing: it has only the header that `tilewright export` writes.
set(tuned ${PROJECT_SOURCE_DIR}/results/nvidia-h200/best.json)
set(header ${CMAKE_CURRENT_BINARY_DIR}/tilewright_configs.hpp)
add_custom_command(
  OUTPUT ${header}
  COMMAND tilewright-cli export ${tuned} --format header -o ${header}
  DEPENDS tilewright-cli ${tuned})
add_executable(example-exported-header exported_header.cpp ${header})
target_include_directories(example-exported-header SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
set_target_properties(example-exported-header PROPERTIES CXX_STANDARD 17)
