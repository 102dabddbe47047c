find_package(GTest REQUIRED)

set(WEFT_TEST_TIMEOUT 120 CACHE STRING "The seconds that a test may take")
set(WEFT_TEST_OPTIMISATION -O0 CACHE STRING "The tests' own code gains little from more")

# Tests stay on loopback, and read no parameter file of the user's or the machine's.
set(weft_test_environment UCX_NET_DEVICES=lo WEFT_MCA_mca_base_param_files=none)
if(WEFT_SANITIZE MATCHES address)
  # Before gcc 14, the leak check now and then misreads a loaded library's thread-local storage, and
  # crashes.
  list(APPEND weft_test_environment ASAN_OPTIONS=intercept_tls_get_addr=0)
endif()
set(weft_pytest_environment ${weft_test_environment} PYTHONDONTWRITEBYTECODE=1
    PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 WEFT_BUILD=${PROJECT_BINARY_DIR})

# What the tests with the labels "mpi" and "unit" need.
add_custom_target(mpi_tests)
add_dependencies(mpi_tests weft_product)

# weft_add_mpi_suite(NAME) builds this folder's GoogleTest files into one MPI program.
function(weft_add_mpi_suite name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(test_${name} ${sources})
  target_compile_options(test_${name} PRIVATE ${WEFT_TEST_OPTIMISATION})
  target_link_libraries(test_${name} PRIVATE weft_test_support)
  add_dependencies(mpi_tests test_${name})
endfunction()

function(weft_add_job name labels)
  add_test(NAME ${name}
    COMMAND ${PROJECT_BINARY_DIR}/bin/mpirun --timeout ${WEFT_TEST_TIMEOUT} ${ARGN})
  math(EXPR limit "${WEFT_TEST_TIMEOUT} + 10")
  set_tests_properties(${name} PROPERTIES
    TIMEOUT ${limit} LABELS "${labels}" ENVIRONMENT "${weft_test_environment}")
endfunction()

# weft_add_mpi_test(SUITE NAME RANKS N [FILTER PATTERN] [MCA NAME VALUE...] [ARGUMENTS ...]
#                   [LABELS ...])
# runs a suite under mpirun, four ways: as it is, with mpi_check (label "checked"), over UCX alone
# (label "ucx"), and on two pretend nodes (label "nodes"). A test that chooses its own btl or nodes,
# or has the label "one_node", leaves out the last two. One with the label "erroneous" does what
# mpi_check rightly ends a job for, and leaves out the second. The quick run leaves out the label
# "full". That is given to all ways but the first, unless the test has the label "sample".
function(weft_add_mpi_test suite name)
  cmake_parse_arguments(PARSE_ARGV 2 test "" "RANKS;FILTER" "MCA;ARGUMENTS;LABELS")
  set(job -n ${test_RANKS})
  while(test_MCA)
    list(POP_FRONT test_MCA parameter value)
    list(APPEND job --mca ${parameter} ${value})
  endwhile()
  set(own_transport FALSE)
  if("btl" IN_LIST job OR "runtime_virtual_nodes" IN_LIST job OR "one_node" IN_LIST test_LABELS)
    set(own_transport TRUE)
  endif()
  list(APPEND job $<TARGET_FILE:test_${suite}> ${test_ARGUMENTS})
  if(test_FILTER)
    list(APPEND job --gtest_filter=${test_FILTER})
  endif()
  set(name mpi.${suite}.${name})
  set(labels mpi ${test_LABELS})
  if(own_transport)
    list(APPEND labels own_transport)
  endif()
  weft_add_job(${name} "${labels}" ${job})
  if(NOT "sample" IN_LIST labels)
    list(APPEND labels full)
  endif()
  if(NOT "erroneous" IN_LIST labels)
    weft_add_job(${name}.checked "${labels};checked" --mca mpi_check 1 ${job})
    set_property(TEST ${name}.checked PROPERTY FAIL_REGULAR_EXPRESSION "mpi_check:")
  endif()
  if(TARGET mca_btl_ucx AND NOT own_transport AND test_RANKS GREATER 1)
    weft_add_job(${name}.ucx "${labels};ucx" --mca btl ucx ${job})
    weft_add_job(${name}.nodes "${labels};nodes" --mca runtime_virtual_nodes 2 ${job})
  endif()
endfunction()

# weft_add_unit_test(NAME [LIBRARY...]) builds this folder's GoogleTest files, which need no ranks.
function(weft_add_unit_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(unit_${name} ${sources})
  target_compile_options(unit_${name} PRIVATE ${WEFT_TEST_OPTIMISATION})
  target_link_libraries(unit_${name} PRIVATE GTest::gtest_main ${ARGN})
  add_dependencies(mpi_tests unit_${name})
  add_test(NAME unit.${name} COMMAND unit_${name} --gtest_brief=1)
  set_tests_properties(unit.${name} PROPERTIES
    TIMEOUT ${WEFT_TEST_TIMEOUT} LABELS unit ENVIRONMENT "${weft_test_environment}")
endfunction()

weft_add_subdirectories(unit)
weft_add_subdirectories(mpi)
weft_add_subdirectories(. tools cluster benchmarks fuzz)
