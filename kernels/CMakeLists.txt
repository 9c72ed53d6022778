add_library(tilewright_kernels STATIC
  context.cpp
  default_sweep.cpp
  guarded_matrix.cpp
  matrix.cpp
  matrix_operation.cpp
  matrix_workload.cpp
  routine.cpp
  runtime.cpp
  variant.cpp
  gemm/cpu_blas.cpp
  gemm/cpu_tiled.cpp
  gemm/gemm.cpp
  gemm/operation.cpp
  gemm/plan.cpp
  gemm/variants.cpp
  gemm/workload.cpp
  streaming/link.cpp
  streaming/pipeline.cpp
  transpose/cpu_blocked.cpp
  transpose/cpu_diagonal.cpp
  transpose/cpu_naive.cpp
  transpose/operation.cpp
  transpose/plan.cpp
  transpose/transpose.cpp
  transpose/variants.cpp
  transpose/workload.cpp)
tilewright_floor(tilewright_kernels)
# The host variants are embedded only to be hashed, so that a change to one makes its results stale.
tilewright_embed(tilewright_kernels kernel_files kernels/*.cuh kernels/*/*.cuh kernels/*/cpu_*)
target_include_directories(tilewright_kernels SYSTEM PRIVATE ${TILEWRIGHT_CBLAS_DIR})
target_link_libraries(tilewright_kernels PUBLIC tilewright_tuner PRIVATE BLAS::BLAS)
