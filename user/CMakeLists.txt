file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER sources EXCLUDE REGEX ^program/tracer/)
add_library(tilewright_user STATIC ${sources})
tilewright_layer(tilewright_user)
tilewright_embed(tilewright_user user_files user/t1/*.cuh user/streaming/*.cuh
  runtime/core/both_sides.cuh)
target_link_libraries(tilewright_user PUBLIC tilewright_tuner PRIVATE Eigen3::Eigen ${CMAKE_DL_LIBS})

if(NOT TARGET CUDA::cupti)
  message(STATUS "CUPTI was not found, so this build can compile users' programs but not time them")
  return()
endif()

# The tracer is loaded into users' programs, which may bring an older C++ library than ours.
file(GLOB sources CONFIGURE_DEPENDS program/tracer/*.cpp)
add_library(tilewright-tracer MODULE ${sources} program/kernel_name.cpp)
tilewright_layer(tilewright-tracer)
target_link_libraries(tilewright-tracer PRIVATE CUDA::cupti Threads::Threads ${CMAKE_DL_LIBS})
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/program/tracer/exports.map)
target_link_options(tilewright-tracer PRIVATE -static-libstdc++ LINKER:--version-script=${exports})
# A program cannot load a library that needs a sanitizer's runtime.
target_compile_options(tilewright-tracer PRIVATE -fno-sanitize=all)
target_link_options(tilewright-tracer PRIVATE -fno-sanitize=all)
set_target_properties(tilewright-tracer PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:tilewright>/tilewright
  LINK_DEPENDS ${exports})
