find_package(GTest REQUIRED)

set(WEFT_TEST_TIMEOUT 120 CACHE STRING "The seconds that a test may take")
set(WEFT_TEST_OPTIMISATION -O0 CACHE STRING "The tests' own code gains little from more")

# Tests stay on loopback, and read no parameter file of the user's or the machine's.
set(weft_test_environment UCX_NET_DEVICES=lo WEFT_MCA_mca_base_param_files=none)

# weft_add_mpi_suite(NAME) builds this folder's GoogleTest files into one MPI program.
function(weft_add_mpi_suite name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(test_${name} ${sources})
  target_compile_options(test_${name} PRIVATE ${WEFT_TEST_OPTIMISATION})
  target_link_libraries(test_${name} PRIVATE weft_test_support)
endfunction()

# weft_add_mpi_test(SUITE NAME RANKS N [FILTER PATTERN] [MCA NAME VALUE...] [ARGUMENTS ...]
#                   [LABELS ...])
# runs a suite under mpirun. Tests labelled "full" are left out of the quick run.
function(weft_add_mpi_test suite name)
  cmake_parse_arguments(PARSE_ARGV 2 test "" "RANKS;FILTER" "MCA;ARGUMENTS;LABELS")
  set(options -n ${test_RANKS} --timeout ${WEFT_TEST_TIMEOUT})
  while(test_MCA)
    list(POP_FRONT test_MCA parameter value)
    list(APPEND options --mca ${parameter} ${value})
  endwhile()
  if(test_FILTER)
    list(APPEND test_ARGUMENTS --gtest_filter=${test_FILTER})
  endif()
  add_test(NAME mpi.${suite}.${name}
    COMMAND ${PROJECT_BINARY_DIR}/bin/mpirun ${options} $<TARGET_FILE:test_${suite}>
            ${test_ARGUMENTS})
  math(EXPR limit "${WEFT_TEST_TIMEOUT} + 10")
  set_tests_properties(mpi.${suite}.${name} PROPERTIES
    TIMEOUT ${limit} LABELS "mpi;${test_LABELS}" ENVIRONMENT "${weft_test_environment}")
endfunction()

# weft_add_unit_test(NAME [LIBRARY...]) builds this folder's GoogleTest files, which need no ranks.
function(weft_add_unit_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(unit_${name} ${sources})
  target_compile_options(unit_${name} PRIVATE ${WEFT_TEST_OPTIMISATION})
  target_link_libraries(unit_${name} PRIVATE GTest::gtest_main ${ARGN})
  add_test(NAME unit.${name} COMMAND unit_${name} --gtest_brief=1)
  set_tests_properties(unit.${name} PROPERTIES
    TIMEOUT ${WEFT_TEST_TIMEOUT} LABELS unit ENVIRONMENT "${weft_test_environment}")
endfunction()

weft_add_subdirectories(unit)
weft_add_subdirectories(mpi)
weft_add_subdirectories(. tools cluster benchmarks)
