find_package(CUDAToolkit 12.8 REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(ZLIB REQUIRED)

set(BLA_VENDOR OpenBLAS)
find_package(BLAS REQUIRED)
find_path(TILEWRIGHT_CBLAS_DIR cblas.h PATH_SUFFIXES openblas REQUIRED)

# CMake 3.25's CUDA::nvrtc also links libcuda, and the programs must start where there is no driver.
add_library(tilewright_nvrtc INTERFACE)
target_link_libraries(tilewright_nvrtc INTERFACE ${CUDA_nvrtc_LIBRARY})
