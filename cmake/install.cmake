install(TARGETS tilewright EXPORT Tilewright)
install(TARGETS tilewright-worker DESTINATION ${CMAKE_INSTALL_LIBDIR}/tilewright)
if(TARGET tilewright-tracer)
  install(TARGETS tilewright-tracer DESTINATION ${CMAKE_INSTALL_LIBDIR}/tilewright)
endif()
if(NOT PROJECT_IS_TOP_LEVEL)
  return() # Another project's programs need the library and its worker, and nothing else of ours.
endif()

if(TARGET tilewright-cli)
  install(TARGETS tilewright-cli tilewright-bench)
endif()
if(TARGET tilewright-mpi)
  install(TARGETS tilewright-mpi)
endif()
install(DIRECTORY include/tilewright TYPE INCLUDE)
set(manual ${CMAKE_INSTALL_DATAROOTDIR}/doc/tilewright)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION ${manual})
install(DIRECTORY docs examples DESTINATION ${manual} PATTERN CMakeLists.txt EXCLUDE)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/Tilewright)
install(EXPORT Tilewright NAMESPACE Tilewright:: FILE TilewrightConfig.cmake DESTINATION ${package})
include(CMakePackageConfigHelpers)
write_basic_package_version_file(TilewrightConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/TilewrightConfigVersion.cmake DESTINATION ${package})

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_NAME tilewright)
set(CPACK_PACKAGE_CONTACT "The Tilewright developers")
set(CPACK_PACKAGE_DESCRIPTION
  "Sweeps transposes, GEMM and your own CUDA kernels over tile sizes, stream counts
and memory limits. It needs the CUDA ${CUDAToolkit_VERSION_MAJOR} runtime, NVRTC and cuBLAS,
and to tune whole programs also nvcc and CUPTI.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS libopenblas0) # It is loaded at run time.
set(cuda ${CUDAToolkit_VERSION_MAJOR}-${CUDAToolkit_VERSION_MINOR})
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "cuda-nvcc-${cuda}, cuda-cupti-${cuda}")
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
include(CPack)
