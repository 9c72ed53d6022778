find_package(Python REQUIRED COMPONENTS Interpreter)

set(environment PYTHONPATH=${PROJECT_BINARY_DIR}/python)
# A build in a conda environment needs its libstdc++, and NumPy would load the system's first.
cmake_path(GET CMAKE_CXX_COMPILER PARENT_PATH compiler_folder)
if(EXISTS ${compiler_folder}/../conda-meta)
  list(APPEND environment LD_PRELOAD=${compiler_folder}/../lib/libstdc++.so.6)
endif()

function(python_test name)
  add_test(NAME ${name} COMMAND ${Python_EXECUTABLE} -m pytest -ra ${ARGN}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}")
endfunction()

python_test(Python.PassesItsTests -m "not gpu")
python_test(GpuPython.PassesItsTests -m gpu)
set_tests_properties(Python.PassesItsTests PROPERTIES COST 100)
set_tests_properties(GpuPython.PassesItsTests PROPERTIES LABELS gpu COST 100
  SKIP_REGULAR_EXPRESSION "=+ [0-9]+ skipped, [0-9]+ deselected")
