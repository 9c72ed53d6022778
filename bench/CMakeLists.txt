find_package(benchmark 1.7 REQUIRED)

set(commit_source ${CMAKE_CURRENT_BINARY_DIR}/commit.cpp)
add_custom_target(tilewright_commit
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=${commit_source}
          -P ${PROJECT_SOURCE_DIR}/cmake/write_commit.cmake
  BYPRODUCTS ${commit_source}
  VERBATIM)

add_executable(tilewright-bench
  cases.cpp cusparse.cpp errors.cpp main.cpp peers.cpp permutations.cpp random_shapes.cpp rows.cpp
  runner.cpp streamed_kernels.cpp ${commit_source})
tilewright_embed(tilewright-bench example_files examples/stencil.* examples/softmax.* examples/sum.*)
tilewright_layer(tilewright-bench)
add_dependencies(tilewright-bench tilewright_commit)
target_link_libraries(tilewright-bench
  PRIVATE tilewright_kernels tilewright_user benchmark::benchmark CLI11::CLI11 CUDA::cublas CUDA::cusparse)
