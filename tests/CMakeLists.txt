find_package(GTest REQUIRED)
find_program(WEFT_PYTEST NAMES pytest-3 pytest REQUIRED)

set(WEFT_TEST_TIMEOUT 120 CACHE STRING "The seconds that a test may take")
set(WEFT_TEST_OPTIMISATION -O0 CACHE STRING "The tests' own code gains little from more")
set(WEFT_PEERS "" CACHE PATH "Where scripts/install-peers has put conda-forge's libraries")

# Tests stay on loopback, and read no parameter file of the user's or the machine's.
set(weft_test_environment UCX_NET_DEVICES=lo WEFT_MCA_mca_base_param_files=none)
if(WEFT_PEERS)
  list(APPEND weft_test_environment WEFT_PEERS=${WEFT_PEERS})
endif()
if(WEFT_SANITIZE MATCHES address)
  # Before gcc 14, the leak check now and then misreads a loaded library's thread-local storage, and
  # crashes.
  list(APPEND weft_test_environment ASAN_OPTIONS=intercept_tls_get_addr=0)
endif()

# What the tests of one ctest run leave behind. CTestCustom.cmake.in empties it first.
set(weft_test_notes ${CMAKE_CURRENT_BINARY_DIR}/notes)
configure_file(CTestCustom.cmake.in ${PROJECT_BINARY_DIR}/CTestCustom.cmake @ONLY)

# weft_add_test(NAME LABELS SECONDS COMMAND...) is how every test is added. One that skips all of
# its cases exits with 77. It lists those that it skips in the file that WEFT_TEST_SKIPS names.
# The quick tests of the suites and the tools note their calls, for the check in entries/.
function(weft_add_test name labels seconds)
  add_test(NAME ${name} COMMAND ${ARGN})
  set(environment ${weft_test_environment} WEFT_TEST_SKIPS=${weft_test_notes}/skips/${name})
  if(name MATCHES "^(mpi|tools)\\." AND NOT "full" IN_LIST labels)
    list(APPEND environment WEFT_TEST_CALLS=${weft_test_notes}/calls)
    set_tests_properties(${name} PROPERTIES FIXTURES_SETUP calls)
  endif()
  set_tests_properties(${name} PROPERTIES
    LABELS "${labels}" TIMEOUT ${seconds} SKIP_RETURN_CODE 77 ENVIRONMENT "${environment}")
endfunction()

# weft_add_skipped_test(NAME LABELS REASON) stands for a test that this build cannot run.
function(weft_add_skipped_test name labels reason)
  weft_add_test(${name} "${labels}" ${WEFT_TEST_TIMEOUT}
    sh -c [[echo "$0" | tee "$WEFT_TEST_SKIPS" && exit 77]] "all\t${reason}")
endfunction()

# weft_add_pytests(LABEL [NAME=VALUE...]) adds a test for each test_*.py in this folder. A file
# named test_full_*.py is left out of the quick run, and may take 15 times as long.
function(weft_add_pytests label)
  list(APPEND weft_test_environment PYTHONDONTWRITEBYTECODE=1 PYTEST_DISABLE_PLUGIN_AUTOLOAD=1
       WEFT_BUILD=${PROJECT_BINARY_DIR} ${ARGN})
  file(GLOB files CONFIGURE_DEPENDS test_*.py)
  foreach(file IN LISTS files)
    cmake_path(GET file STEM name)
    string(REGEX REPLACE "^test_" "" name ${name})
    set(command ${WEFT_PYTEST} -q -rfEs -p no:cacheprovider ${file})
    if(name MATCHES "^full_")
      math(EXPR seconds "15 * ${WEFT_TEST_TIMEOUT}")
      weft_add_test(${label}.${name} "${label};full" ${seconds} ${command})
    else()
      weft_add_test(${label}.${name} ${label} ${WEFT_TEST_TIMEOUT} ${command})
    endif()
  endforeach()
endfunction()

# What the tests with the labels "mpi" and "unit" need.
add_custom_target(mpi_tests)
add_dependencies(mpi_tests weft_for_jobs)

# weft_add_mpi_suite(NAME) builds this folder's GoogleTest files into one MPI program.
function(weft_add_mpi_suite name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(test_${name} ${sources})
  target_compile_options(test_${name} PRIVATE ${WEFT_TEST_OPTIMISATION})
  target_link_libraries(test_${name} PRIVATE weft_test_support)
  add_dependencies(mpi_tests test_${name})
endfunction()

# weft_add_job(NAME LABELS SECONDS WORD...) gives the words to mpirun. A suite that is to run over
# UCX is told so, and fails if its cases sent nothing that way.
function(weft_add_job name labels seconds)
  set(job ${ARGN})
  if(NOT job MATCHES "(^|;)-n;1;" AND job MATCHES ";(btl;(ucx|tcp)|runtime_virtual_nodes);")
    if(NOT TARGET mca_btl_ucx)
      weft_add_skipped_test(${name} "${labels}" "built without UCX")
      return()
    endif()
    list(APPEND job --over-ucx)
  endif()
  math(EXPR limit "${seconds} + 10")
  weft_add_test(${name} "${labels}" ${limit}
    ${PROJECT_BINARY_DIR}/bin/mpirun --timeout ${seconds} ${job})
  # With a parameter that has been renamed, the job would test the default over again.
  set(complaints "unknown parameter")
  if("checked" IN_LIST labels)
    list(APPEND complaints "mpi_check:")
  endif()
  set_property(TEST ${name} PROPERTY FAIL_REGULAR_EXPRESSION ${complaints})
endfunction()

# weft_add_mpi_test(SUITE NAME RANKS N [FILTER PATTERN] [TIMEOUT SECONDS] [MCA NAME VALUE...]
#                   [ARGUMENTS ...] [LABELS ...])
# runs a suite under mpirun, four ways: as it is, with mpi_check (label "checked"), over UCX alone
# (label "ucx"), and on two pretend nodes (label "nodes"). A test that chooses its own btl or nodes,
# or has the label "one_node", leaves out the last two. One with the label "erroneous" does what
# mpi_check rightly ends a job for, and leaves out the second. The quick run leaves out the label
# "full". That is given to all ways but the first, unless the test has the label "sample".
# TIMEOUT is for a test that needs longer than WEFT_TEST_TIMEOUT.
function(weft_add_mpi_test suite name)
  cmake_parse_arguments(PARSE_ARGV 2 test "" "RANKS;FILTER;TIMEOUT" "MCA;ARGUMENTS;LABELS")
  set(seconds ${WEFT_TEST_TIMEOUT})
  if(test_TIMEOUT GREATER seconds)
    set(seconds ${test_TIMEOUT})
  endif()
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
  weft_add_job(${name} "${labels}" ${seconds} ${job})
  if(NOT "sample" IN_LIST labels)
    list(APPEND labels full)
  endif()
  if(NOT "erroneous" IN_LIST labels)
    weft_add_job(${name}.checked "${labels};checked" ${seconds} --mca mpi_check 1 ${job})
  endif()
  if(NOT own_transport AND test_RANKS GREATER 1)
    weft_add_job(${name}.ucx "${labels};ucx" ${seconds} --mca btl ucx ${job})
    weft_add_job(${name}.nodes "${labels};nodes" ${seconds} --mca runtime_virtual_nodes 2 ${job})
  endif()
endfunction()

# weft_add_unit_test(NAME [LIBRARY...]) builds this folder's GoogleTest files, which need no ranks.
function(weft_add_unit_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(unit_${name} ${sources})
  target_compile_options(unit_${name} PRIVATE ${WEFT_TEST_OPTIMISATION})
  target_link_libraries(unit_${name} PRIVATE weft_test_unit_main ${ARGN})
  add_dependencies(mpi_tests unit_${name})
  weft_add_test(unit.${name} unit ${WEFT_TEST_TIMEOUT} unit_${name} --gtest_brief=1)
endfunction()

weft_add_subdirectories(. harness)
weft_add_subdirectories(unit)
weft_add_subdirectories(mpi)
weft_add_subdirectories(. tools cluster entries benchmarks fuzz)
