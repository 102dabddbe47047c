# Each NAME.c is a program in which ranks die. The tests find it as `SURVIVAL / "NAME"`.
add_custom_target(survival_programs)
add_dependencies(survival_programs weft_for_jobs test_stacked_btl_socket)
file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(survival_${name} ${source})
  target_compile_definitions(survival_${name} PRIVATE _GNU_SOURCE)
  target_compile_options(survival_${name} PRIVATE ${WEFT_TEST_OPTIMISATION} -g)
  target_link_libraries(survival_${name} PRIVATE weft_test_calls mpi_abi Threads::Threads)
  set_target_properties(survival_${name} PROPERTIES OUTPUT_NAME ${name})
  add_dependencies(tool_test_programs survival_${name})
  add_dependencies(survival_programs survival_${name})
endforeach()

# It stands in for functions that the libraries call.
set_target_properties(survival_awkward PROPERTIES ENABLE_EXPORTS ON C_VISIBILITY_PRESET default)
