# Components that take their time or fail, for test_deadlock.py and test_failed_calls.py. They are
# built from the headers of version 1.0, and its example btl.
function(weft_add_moody framework name)
  set(target test_moody_${framework})
  add_library(${target} MODULE moody_${framework}.c)
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME mca_${framework}_${name}
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_include_directories(${target} PRIVATE ../frozen/1.0 ${PROJECT_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE Threads::Threads)
  add_dependencies(tool_test_programs ${target})
endfunction()

weft_add_moody(btl socket)
weft_add_moody(coll relay)

# For test_waits.py, from today's headers.
add_library(test_dependent_coll MODULE dependent_coll.c)
set_target_properties(test_dependent_coll PROPERTIES PREFIX "" OUTPUT_NAME mca_coll_relay
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/dependent)
target_include_directories(test_dependent_coll PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(test_dependent_coll PRIVATE weft_plugin_interface)
add_dependencies(tool_test_programs test_dependent_coll)
