find_package(Python REQUIRED COMPONENTS Interpreter)

function(python_test name)
  add_test(NAME ${name} COMMAND ${Python_EXECUTABLE} -m pytest -ra ${ARGN}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endfunction()

python_test(Python.PassesItsTests -m "not gpu")
python_test(GpuPython.PassesItsTests -m gpu)
set_tests_properties(Python.PassesItsTests PROPERTIES COST 100)
set_tests_properties(GpuPython.PassesItsTests PROPERTIES LABELS gpu COST 100
  SKIP_REGULAR_EXPRESSION "=+ [0-9]+ skipped, [0-9]+ deselected")
