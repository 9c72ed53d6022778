file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(tilewright_kernels STATIC ${sources})
tilewright_layer(tilewright_kernels)
# Host code is embedded only to be hashed, so that a change to it makes its results stale.
tilewright_embed(tilewright_kernels kernel_files runtime/core/*.cuh
  kernels/*/*.cuh kernels/*/*/*.cuh kernels/*/*/*/*.cuh kernels/*/cpu_* kernels/*/detail/cpu_*
  kernels/transpose/detail/rectangle/plan.cpp kernels/gemm/cublas.cpp kernels/gemm/detail/split_k.cpp
  kernels/gemm/detail/hopper/waves.cpp
  kernels/solve/detail/packets.cpp kernels/solve/detail/phases.cpp kernels/solve/detail/tables.cpp)
target_include_directories(tilewright_kernels SYSTEM PRIVATE ${TILEWRIGHT_CBLAS_DIR})
target_link_libraries(tilewright_kernels PUBLIC tilewright_tuner PRIVATE BLAS::BLAS Eigen3::Eigen)
# OpenBLAS starts its threads when it is loaded, so that waits for its first use. Naming it above
# only puts its folder on the search path.
target_link_options(tilewright_kernels INTERFACE LINKER:--as-needed)
