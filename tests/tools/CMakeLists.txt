# Tests of the tools and of whole jobs: one ctest entry for each test_*.py. A file named
# test_full_*.py is left out of the quick run.
find_program(WEFT_PYTEST NAMES pytest-3 pytest REQUIRED)

# Each programs/NAME.c is an MPI program, which the tests get from `weft.program("NAME")`.
add_custom_target(tool_test_programs)
file(GLOB sources CONFIGURE_DEPENDS programs/*.c)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(program_${name} ${source})
  target_compile_definitions(program_${name} PRIVATE _GNU_SOURCE)
  target_compile_options(program_${name} PRIVATE ${WEFT_TEST_OPTIMISATION} -g)
  target_link_libraries(program_${name} PRIVATE mpi_abi Threads::Threads)
  set_target_properties(program_${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/programs)
  add_dependencies(tool_test_programs program_${name})
endforeach()

weft_add_subdirectories(.)

file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS files)
  cmake_path(GET file STEM name)
  string(REGEX REPLACE "^test_" "" name ${name})
  add_test(NAME tools.${name} COMMAND ${WEFT_PYTEST} -q -p no:cacheprovider ${file})
  set_tests_properties(tools.${name} PROPERTIES
    TIMEOUT ${WEFT_TEST_TIMEOUT} LABELS tools ENVIRONMENT "${weft_pytest_environment}")
  if(name MATCHES "^full_")
    set_tests_properties(tools.${name} PROPERTIES LABELS "tools;full" TIMEOUT 1800)
  endif()
endforeach()
