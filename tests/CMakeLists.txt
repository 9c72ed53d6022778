find_package(GTest 1.12 REQUIRED CONFIG)
find_package(benchmark 1.7 REQUIRED)
include(GoogleTest)
add_compile_options(-O1) # Far quicker to compile, and the library under test keeps its own level.

add_library(tilewright_test_support OBJECT
  kernels/exercise.cpp kernels/exercise_transpose.cpp kernels/solve_cases.cpp
  support/faulty_device.cpp support/npy_files.cpp support/support.cpp)
target_include_directories(tilewright_test_support PUBLIC .)
target_link_libraries(tilewright_test_support PUBLIC tilewright_cli Eigen3::Eigen GTest::gmock)
target_compile_definitions(tilewright_test_support PUBLIC
  TILEWRIGHT_HOST_COMPILER="${CMAKE_CXX_COMPILER}" TILEWRIGHT_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  TILEWRIGHT_HOST_FLAGS="${CMAKE_CXX_FLAGS}" TILEWRIGHT_NVCC="${CUDAToolkit_NVCC_EXECUTABLE}")

add_library(nvtx-recorder MODULE cli/nvtx_recorder.cpp)
target_link_libraries(nvtx-recorder PRIVATE CUDA::toolkit)
set_target_properties(nvtx-recorder PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

# The tests that run under a sanitizer have programs of their own, below.
file(GLOB_RECURSE tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
list(FILTER tests EXCLUDE REGEX "^emulator/|/emulated_|/pipeline_test")
add_executable(tilewright-tests
  main.cpp runtime/tracked_device.cpp mpi/launcher.cpp support/host_kernel.cpp support/host_slabs.cpp
  support/user_tuning.cpp tuner/toy_operation.cpp ${tests})
target_link_libraries(tilewright-tests PRIVATE tilewright_test_support)
# A test builds a program with Google Benchmark, which may be outside the compiler's own folders.
target_compile_definitions(tilewright-tests PRIVATE
  TILEWRIGHT_BENCHMARK_HEADERS="$<TARGET_PROPERTY:benchmark::benchmark,INTERFACE_INCLUDE_DIRECTORIES>"
  TILEWRIGHT_BENCHMARK_FOLDER="$<TARGET_FILE_DIR:benchmark::benchmark>")
gtest_discover_tests(tilewright-tests TEST_FILTER "-*Gpu*.*" NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60)

function(gpu_tests filter)
  gtest_discover_tests(tilewright-tests TEST_FILTER ${filter} NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60
    PROPERTIES LABELS gpu ${ARGN})
endfunction()

# Tests that fill memory, or watch the GPU's memory, timing, counters or other users, run alone.
string(JOIN : alone Gpu/Contended.* Gpu/Devices.* GpuCallables.* GpuEnergy.* GpuLibrary.* GpuMap.*
  GpuMemory.* GpuMpi.* GpuSolve.* GpuTimer.* GpuUserKernels.*
  Gpu/StreamedTuning.*TunedTogether* Gpu/Manual.*/nsight Gpu/Manual.*/tutorial)
gpu_tests(${alone} RUN_SERIAL ON)

# These spend most of their time in the compiler, and need little of the GPU.
gpu_tests(Gpu/Variants.* COST 50)

# The rest share the GPU in a few queues, which take the longest and so have a cost that starts
# them first. A test goes to the first place that matches it.
set(placed ${alone}:Gpu/Variants.*)
foreach(queue
    Gpu/Manual.*/r*:Gpu/Manual.*/s*:Gpu/Manual.*/t*
    Gpu/Manual.*
    GpuLarge.*
    GpuPrograms.*:Gpu/Edges.*
    GpuBench.*:Gpu/Library.*:Gpu/GemmOperands.*
    Gpu/WrongKernels.*
    Gpu/RightKernels.*:Gpu/WrongDeclarations.*:Gpu/KernelOnFiles.*:Gpu/Slabs.*
    Gpu/Winners.*:Gpu/Pipelining.*:Gpu/User*:Gpu/StreamedTuning.*
    Gpu/*File*.*:Gpu*Command*.*
    Gpu*Split*.*:GpuWgmma.*:Gpu*Products.*:Gpu/PanelCarry.*:Gpu/Checker.*
    Gpu*Solve*.*:Gpu*Permute*.*:Gpu/Reports.*
    *Gpu*.*)
  gpu_tests(${queue}-${placed} RESOURCE_LOCK ${queue} COST 100)
  string(APPEND placed :${queue})
endforeach()

add_executable(tilewright-emulated-tests
  emulator/emulated_kernel.cpp
  emulator/emulator_test.cpp
  emulator/fibre.cpp
  emulator/scheduler.cpp
  kernels/emulated_panel_carry_test.cpp
  kernels/emulated_permute_test.cpp
  kernels/emulated_repack_test.cpp
  kernels/emulated_solve_test.cpp
  kernels/emulated_spot_check_test.cpp
  kernels/emulated_test.cpp)
list(JOIN CMAKE_CXX_COMPILER_LAUNCHER " " launcher)
target_compile_definitions(tilewright-emulated-tests PRIVATE TILEWRIGHT_LAUNCHER="${launcher}")
target_compile_options(tilewright-emulated-tests PRIVATE -fsanitize=address)
target_link_options(tilewright-emulated-tests PRIVATE -fsanitize=address)
target_link_libraries(tilewright-emulated-tests PRIVATE tilewright_test_support GTest::gtest_main ${CMAKE_DL_LIBS})
gtest_discover_tests(tilewright-emulated-tests NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60)

# Those that use the GPU run alone. A sanitizer's kernels make every other process wait, and Nsight
# Compute's counters are wrong beside other processes.
function(script_test name script)
  add_test(NAME ${name} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
  if(name MATCHES ^Gpu)
    set_tests_properties(${name} PROPERTIES LABELS gpu RUN_SERIAL ON)
  endif()
endfunction()

set(bin ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
# The code that runs on several threads is compiled again, and takes the place of the library's.
if(NOT CMAKE_CXX_FLAGS MATCHES sanitize=address)
  set(threaded
    device/cpu_device.cpp
    io/file_matrix.cpp
    cli/jobs/pass.cpp
    runtime/streaming/copy_pool.cpp
    runtime/streaming/host_copy.cpp
    runtime/streaming/pcie_transport.cpp
    runtime/streaming/meter.cpp
    runtime/streaming/pipeline.cpp
    runtime/streaming/stager.cpp)
  list(TRANSFORM threaded PREPEND ${PROJECT_SOURCE_DIR}/)
  add_executable(tilewright-thread-tests runtime/pipeline_test.cpp ${threaded})
  target_compile_options(tilewright-thread-tests PRIVATE -fsanitize=thread -g1)
  target_link_options(tilewright-thread-tests PRIVATE -fsanitize=thread)
  target_link_libraries(tilewright-thread-tests PRIVATE tilewright_test_support GTest::gtest_main)
  script_test(Pipeline.PassesUnderThreadSanitizer runtime/thread_test.sh ${bin})
endif()

script_test(Setup.InstallsOnlyWhatIsMissing scripts/setup_test.sh)
script_test(Schema.DescribesBestJson runtime/schema_test.sh ${bin})
script_test(GpuSanitizer.MemcheckIsClean kernels/sanitizer_test.sh ${bin} memcheck)
script_test(GpuSanitizer.RacecheckIsClean kernels/sanitizer_test.sh ${bin} racecheck)
script_test(GpuNsight.CountersBearTheLadderOut cli/nsight_test.sh ${bin})

# A consumer is built without our flags, and a sanitizer's library needs them.
if(NOT CMAKE_CXX_FLAGS MATCHES sanitize)
  set(package package/package_test.sh ${PROJECT_BINARY_DIR} ${CMAKE_CXX_COMPILER})
  script_test(Package.WorksOnceInstalled ${package} install cpu)
  script_test(Package.WorksFromTheArchive ${package} TGZ cpu)
  script_test(Package.WorksFromTheDeb ${package} DEB cpu)
  script_test(GpuPackage.WorksFromTheArchive ${package} TGZ gpu)
  set_property(TEST Package.WorksOnceInstalled Package.WorksFromTheArchive Package.WorksFromTheDeb
    APPEND PROPERTY RESOURCE_LOCK install_manifest)
endif()
