# What a wheel holds beside the Python files. Paths are relative to the package's folder:
#
#   _core.*.so   bin/tilewright   lib/libtilewright.so.*   lib/tilewright/tilewright-worker
#
# CUDA is not bundled. It comes from NVIDIA's wheels, which PyTorch, CuPy and JAX load too, and
# where there are none from a toolkit.

if(CUDAToolkit_VERSION_MAJOR EQUAL 12)
  set(cuda_wheels cuda_runtime cuda_nvrtc nvjitlink cublas cuda_cupti)
else()
  set(cuda_wheels cu${CUDAToolkit_VERSION_MAJOR})
endif()

# install_in(FOLDER WAY_BACK TARGET), where WAY_BACK leads from that folder to the package's.
function(install_in folder way_back target)
  list(TRANSFORM cuda_wheels REPLACE "(.+)" "$ORIGIN/${way_back}/../nvidia/\\1/lib")
  set(toolkit /usr/local/cuda-${CUDAToolkit_VERSION_MAJOR}/lib64 /usr/local/cuda/lib64)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH_USE_LINK_PATH OFF
    INSTALL_RPATH "$ORIGIN/${way_back}/lib;${cuda_wheels};${cuda_folders};${toolkit}")
  # Unlike a RUNPATH, an RPATH comes before LD_LIBRARY_PATH, which may name another Tilewright.
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
  install(TARGETS ${target} RUNTIME DESTINATION ${folder} LIBRARY DESTINATION ${folder} NAMELINK_SKIP)
endfunction()

set(cuda_folders ${CUDAToolkit_LIBRARY_DIR})
if(TARGET tilewright-tracer)
  cmake_path(GET CUDA_cupti_LIBRARY PARENT_PATH cupti_folder)
  list(APPEND cuda_folders ${cupti_folder})
  install_in(lib/tilewright ../.. tilewright-tracer)
endif()
install_in(. . tilewright-python)
install_in(bin .. tilewright-cli)
install_in(lib .. tilewright)
install_in(lib/tilewright ../.. tilewright-worker)

# A wheel cannot hold symbolic links, so each library is one file under the name that is loaded.
get_target_property(soversion tilewright SOVERSION)
set_target_properties(tilewright PROPERTIES VERSION ${soversion})
get_target_property(fmt_type fmt::fmt TYPE)
if(fmt_type STREQUAL SHARED_LIBRARY)
  install(FILES $<TARGET_FILE:fmt::fmt> DESTINATION lib RENAME $<TARGET_SONAME_FILE_NAME:fmt::fmt>)
endif()
if(OpenMP_gomp_LIBRARY)
  file(REAL_PATH ${OpenMP_gomp_LIBRARY} gomp)
  install(FILES ${gomp} DESTINATION lib RENAME libgomp.so.1)
endif()

# The few functions of OpenBLAS that we call, from its static library. So the wheel needs neither
# LAPACK nor Fortran's runtime, and its copy cannot be mistaken for NumPy's or the system's.
find_library(TILEWRIGHT_STATIC_OPENBLAS libopenblas.a REQUIRED)
file(CONFIGURE OUTPUT openblas.c CONTENT "extern int everything_comes_from_the_archive;\n")
add_library(tilewright-openblas MODULE ${CMAKE_CURRENT_BINARY_DIR}/openblas.c)
target_link_libraries(tilewright-openblas PRIVATE ${TILEWRIGHT_STATIC_OPENBLAS} Threads::Threads m)
target_link_options(tilewright-openblas PRIVATE LINKER:-Bsymbolic,--no-undefined
  LINKER:-u,cblas_sgemm,-u,cblas_dgemm,-u,openblas_get_num_threads,-u,openblas_set_num_threads)
install_in(lib .. tilewright-openblas)
set_property(SOURCE ${PROJECT_SOURCE_DIR}/kernels/gemm/detail/openblas.cpp
  TARGET_DIRECTORY tilewright_kernels
  APPEND PROPERTY COMPILE_DEFINITIONS TILEWRIGHT_OPENBLAS="libtilewright-openblas.so")

# The licences of what is bundled or compiled in, from where Debian and Ubuntu keep them.
function(install_licence file name)
  file(REAL_PATH ${file} text)
  install(FILES ${text} DESTINATION licenses RENAME ${name} OPTIONAL)
endfunction()

foreach(library libcli11-dev libeigen3-dev libfmt-dev libgomp1 libopenblas-dev nlohmann-json3-dev)
  install_licence(/usr/share/doc/${library}/copyright ${library})
endforeach()
foreach(cited GPL-3 MPL-2.0)
  install_licence(/usr/share/common-licenses/${cited} ${cited})
endforeach()
file(GLOB nanobind_licence ${nanobind_DIR}/../../nanobind-*.dist-info/licenses/LICENSE)
install(FILES ${nanobind_licence} DESTINATION licenses RENAME nanobind)
