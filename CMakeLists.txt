cmake_minimum_required(VERSION 3.25)
project(Tilewright VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Autotuner for GPU kernels, also on data larger than the GPU")
include(GNUInstallDirs)

option(TILEWRIGHT_WERROR "Treat compiler warnings as errors" OFF)
option(TILEWRIGHT_PROGRAMS "Build tilewright and tilewright-bench" ${PROJECT_IS_TOP_LEVEL})
option(TILEWRIGHT_MPI "Build tilewright-mpi with them, if MPI is found" ON)
option(TILEWRIGHT_PYTHON "Build the Python package, which needs nanobind" OFF)
option(TILEWRIGHT_DEVELOPER "Build the programs, the examples and the tests" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${TILEWRIGHT_WERROR})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON) # The toolkit is seldom on the loader's own path.
# The CPU's kernels and the staging threads must be fast in a project that names no build type too.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow $<$<CONFIG:>:-O2>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict) # g++ 12 reports overlaps inside std::string that cannot occur.
endif()

include(cmake/dependencies.cmake)
include(cmake/layers.cmake)
include(cmake/embed.cmake)

add_subdirectory(io)
add_subdirectory(device)
add_subdirectory(runtime)
add_subdirectory(tuner)
add_subdirectory(kernels)
add_subdirectory(user)
include(cmake/library.cmake)

if(TILEWRIGHT_PROGRAMS OR TILEWRIGHT_DEVELOPER)
  find_package(CLI11 2.1 REQUIRED)
  if(TILEWRIGHT_MPI)
    find_package(MPI 3.0 COMPONENTS C)
  endif()
endif()
add_subdirectory(cli) # It has the worker, which the library needs even without the other programs.
if(TILEWRIGHT_PYTHON)
  add_subdirectory(python)
endif()
if(SKBUILD)
  return() # pip is building a wheel, and cmake/wheel.cmake has said what goes into it.
endif()

if(TARGET tilewright-cli)
  add_subdirectory(bench)
  add_custom_target(tilewright-programs
    DEPENDS tilewright-cli tilewright-bench $<TARGET_NAME_IF_EXISTS:tilewright-mpi>)
endif()
include(cmake/install.cmake)

if(TILEWRIGHT_DEVELOPER)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
  if(TILEWRIGHT_PYTHON)
    add_subdirectory(tests/python)
  endif()
endif()
