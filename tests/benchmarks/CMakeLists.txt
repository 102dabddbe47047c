# compare.py builds these sources again with each library's own compiler wrappers.
find_package(benchmark REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS rows/*.cpp)
add_executable(benchmark_rows ${sources})
target_compile_options(benchmark_rows PRIVATE ${WEFT_TEST_OPTIMISATION})
target_link_libraries(benchmark_rows PRIVATE mpi_abi benchmark::benchmark)
foreach(name adapter_latency empty_job large_job latency small_calls)
  add_executable(benchmark_${name} ${name}.c)
  target_compile_definitions(benchmark_${name} PRIVATE _GNU_SOURCE)
  target_link_libraries(benchmark_${name} PRIVATE mpi_abi)
endforeach()

# Every row checks its results, so running them is a test. It asserts no speed.
add_test(NAME benchmarks.give_right_results
  COMMAND ${PROJECT_BINARY_DIR}/bin/mpirun -n 2 --timeout ${WEFT_TEST_TIMEOUT}
          $<TARGET_FILE:benchmark_rows> "--benchmark_filter=-^(sweep|spawn|threads|rate|growth)")
set_tests_properties(benchmarks.give_right_results PROPERTIES
  TIMEOUT ${WEFT_TEST_TIMEOUT} LABELS full ENVIRONMENT "${weft_test_environment}")

weft_add_pytests(benchmarks)
