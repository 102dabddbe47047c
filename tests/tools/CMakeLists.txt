# Tests of the tools and of whole jobs.

# Each programs/NAME.c is an MPI program, which the tests get from `weft.program("NAME")`.
add_custom_target(tool_test_programs)
# The calls of these count as tested, since they or their tests check the results.
set(checking_programs family phases ports profiled sessions steps)
file(GLOB sources CONFIGURE_DEPENDS programs/*.c)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(program_${name} ${source})
  target_compile_definitions(program_${name} PRIVATE _GNU_SOURCE)
  target_compile_options(program_${name} PRIVATE ${WEFT_TEST_OPTIMISATION} -g)
  if(name IN_LIST checking_programs)
    target_link_libraries(program_${name} PRIVATE weft_test_calls)
  endif()
  target_link_libraries(program_${name} PRIVATE mpi_abi Threads::Threads)
  set_target_properties(program_${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/programs)
  add_dependencies(tool_test_programs program_${name})
endforeach()

# They stand in for functions that the libraries call.
set_target_properties(program_dying program_message_costs program_socket_writes
  PROPERTIES ENABLE_EXPORTS ON C_VISIBILITY_PRESET default)

# With this label it also runs under ThreadSanitizer, which sees a race that rarely goes wrong.
add_dependencies(mpi_tests program_anytime)
weft_add_job(tools.beside_other_calls "tools;threads" ${WEFT_TEST_TIMEOUT}
  -n 1 --mca mpi_initial_errhandler mpi_errors_return $<TARGET_FILE:program_anytime>)

weft_add_subdirectories(.)

weft_add_pytests(tools)
