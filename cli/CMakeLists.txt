# The flags that name an operation, which the commands and the worker both read.
set(flags flags.cpp matrix_flags.cpp problem_flags.cpp program_flags.cpp)
add_library(tilewright_flags STATIC ${flags})
tilewright_layer(tilewright_flags)
target_link_libraries(tilewright_flags PUBLIC tilewright_kernels tilewright_user)

# The shared library comes first on the link line, so that nothing is copied from the static layers.
add_executable(tilewright-worker worker.cpp)
target_link_libraries(tilewright-worker PRIVATE tilewright tilewright_flags)
set_target_properties(tilewright-worker PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:tilewright>/tilewright)
set_property(TARGET tilewright-worker APPEND PROPERTY INSTALL_RPATH $ORIGIN/..)

# Building any other target that links the library builds the worker too.
add_library(tilewright_needs_worker INTERFACE)
add_dependencies(tilewright_needs_worker tilewright-worker)
set(is_worker $<STREQUAL:$<TARGET_PROPERTY:NAME>,tilewright-worker>)
target_link_libraries(tilewright
  INTERFACE $<BUILD_INTERFACE:$<$<NOT:${is_worker}>:tilewright_needs_worker>>)

if(NOT TILEWRIGHT_PROGRAMS AND NOT TILEWRIGHT_DEVELOPER)
  return()
endif()

# The tests link this part too.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp export/*.cpp jobs/*.cpp)
list(REMOVE_ITEM sources ${flags} join_alone.cpp main.cpp worker.cpp)
add_library(tilewright_cli STATIC ${sources})
tilewright_embed(tilewright_cli cli_files cli/export/header.in)
target_link_libraries(tilewright_cli PUBLIC tilewright_flags INTERFACE tilewright_needs_worker)
if(TARGET tilewright-tracer)
  add_dependencies(tilewright_needs_worker tilewright-tracer)
endif()

add_library(tilewright_commands OBJECT main.cpp)
target_compile_definitions(tilewright_commands PRIVATE TILEWRIGHT_VERSION="${PROJECT_VERSION}")
target_link_libraries(tilewright_commands PUBLIC tilewright_cli PRIVATE CLI11::CLI11)

add_executable(tilewright-cli join_alone.cpp)
set_target_properties(tilewright-cli PROPERTIES OUTPUT_NAME tilewright)
target_link_libraries(tilewright-cli PRIVATE tilewright_commands)

if(MPI_C_FOUND)
  add_executable(tilewright-mpi mpi/join_mpi.cpp mpi/mpi_communicator.cpp)
  target_link_libraries(tilewright-mpi PRIVATE tilewright_commands MPI::MPI_C)
  # Without these, mpi.h includes the C++ bindings that the MPI standard has dropped.
  target_compile_definitions(tilewright-mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
endif()
