add_library(tilewright_kernels STATIC
  context.cpp
  default_sweep.cpp
  explain.cpp
  guarded_matrix.cpp
  matrix.cpp
  matrix_operation.cpp
  matrix_workload.cpp
  routine.cpp
  runtime.cpp
  variant.cpp
  files/copy_plan.cpp
  files/file_job.cpp
  files/gemm_files.cpp
  files/map_files.cpp
  files/pass.cpp
  files/transpose_files.cpp
  gemm/cpu_blas.cpp
  gemm/cpu_tiled.cpp
  gemm/gemm.cpp
  gemm/operation.cpp
  gemm/plan.cpp
  gemm/resident_input_plan.cpp
  gemm/resident_output_plan.cpp
  gemm/variants.cpp
  gemm/workload.cpp
  map/function.cpp
  map/map.cpp
  map/operation.cpp
  map/plan.cpp
  map/workload.cpp
  streaming/copy_pool.cpp
  streaming/cost_model.cpp
  streaming/host_copy.cpp
  streaming/link.cpp
  streaming/link_carrier.cpp
  streaming/meter.cpp
  streaming/pipeline.cpp
  streaming/plan.cpp
  streaming/stager.cpp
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
