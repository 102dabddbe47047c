# libFuzzer targets for the parsers that are our own. They need clang, with
# -DWEFT_SANITIZE=fuzzer-no-link,address,undefined. Other builds only compile them.
add_custom_target(fuzzers)
set(WEFT_FUZZ_SECONDS 10 CACHE STRING "The seconds that ctest runs each fuzzer for")

function(weft_add_fuzzer name)
  if(WEFT_SANITIZE MATCHES fuzzer)
    add_executable(fuzz_${name} ${name}.cpp)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    add_test(NAME fuzz.${name} COMMAND fuzz_${name} -seed=1 -max_total_time=${WEFT_FUZZ_SECONDS}
             -dict=${CMAKE_CURRENT_SOURCE_DIR}/words.dict -timeout=10 -close_fd_mask=2)
    set_tests_properties(fuzz.${name} PROPERTIES LABELS fuzz)
  else()
    add_library(fuzz_${name} OBJECT ${name}.cpp)
    weft_add_skipped_test(fuzz.${name} "fuzz;full" "built without libFuzzer")
  endif()
  target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/framework)
  target_link_libraries(fuzz_${name} PRIVATE weft_plugin_interface ${ARGN})
  add_dependencies(fuzzers fuzz_${name})
endfunction()

weft_add_fuzzer(parameter_file weft_mca)
weft_add_fuzzer(host_file weft_mpirun_command weft_mca)
weft_add_fuzzer(rank_file weft_mpirun_placement weft_mca)
weft_add_fuzzer(port_name)
weft_add_fuzzer(datatype_plan weft_mca)
if(WEFT_SANITIZE MATCHES fuzzer)
  set(components ${PROJECT_SOURCE_DIR}/components)
  target_sources(fuzz_port_name PRIVATE ${components}/dpm/port.cpp ${components}/dpm/sockets.cpp)
  target_sources(fuzz_datatype_plan PRIVATE ${PROJECT_SOURCE_DIR}/framework/data/layout.cpp)
  set_target_properties(fuzz_datatype_plan PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin ENABLE_EXPORTS ON)
  add_dependencies(fuzz_datatype_plan mca_dt_engine)
endif()
