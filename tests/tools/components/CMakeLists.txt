# Components as a vendor might build them, sound and faulty, all from sample.c.

# weft_add_sample(FOLDER NAME [DEFINITION...]) builds FOLDER/mca_coll_NAME.so.
function(weft_add_sample folder name)
  add_library(sample_${name} MODULE sample.c)
  target_include_directories(sample_${name} PRIVATE ${PROJECT_SOURCE_DIR}/framework/include)
  target_compile_definitions(sample_${name} PRIVATE NAME="${name}" ${ARGN})
  set_target_properties(sample_${name} PROPERTIES PREFIX "" OUTPUT_NAME mca_coll_${name}
    SKIP_BUILD_RPATH ON LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  add_dependencies(tool_test_programs sample_${name})
endfunction()

weft_add_sample(sound sample ALIASES="example")
weft_add_sample(sound shorter SHORTER)

weft_add_sample(faulty newerbase BASE_MAJOR=7)
weft_add_sample(faulty newertable FRAMEWORK_MAJOR=9)
weft_add_sample(faulty hollow HOLLOW)
weft_add_sample(faulty partial PARTIAL)
weft_add_sample(faulty baddefault DEFAULT_SIZE="lots")
weft_add_sample(faulty unresolved CALLS_OUTSIDE)
weft_add_sample(faulty needy CALLS_OUTSIDE)
weft_add_sample(crashing describing CRASHES_IN_DESCRIBE)
weft_add_sample(crashing loading CRASHES_AS_IT_LOADS)

# A transport that breaks the rules of the interface as its parameters say.
add_library(test_unruly_btl MODULE unruly_btl.c)
set_target_properties(test_unruly_btl PROPERTIES PREFIX "" OUTPUT_NAME mca_btl_unruly
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/unruly)
target_link_libraries(test_unruly_btl PRIVATE Weft::plugin)
add_dependencies(tool_test_programs test_unruly_btl)
foreach(framework coll dpm dt io osc)
  add_library(test_unruly_${framework} MODULE unruly.c)
  set_target_properties(test_unruly_${framework} PROPERTIES
    PREFIX "" OUTPUT_NAME mca_${framework}_unruly
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/unruly_${framework})
  target_compile_definitions(test_unruly_${framework} PRIVATE
    FRAMEWORK="${framework}" TABLE=${framework}_table)
  target_link_libraries(test_unruly_${framework} PRIVATE Weft::plugin)
  add_dependencies(tool_test_programs test_unruly_${framework})
endforeach()

foreach(framework coll io osc)
  add_library(test_patchy_${framework} MODULE patchy.c)
  set_target_properties(test_patchy_${framework} PROPERTIES
    PREFIX "" OUTPUT_NAME mca_${framework}_patchy
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/patchy_${framework})
  target_compile_definitions(test_patchy_${framework} PRIVATE
    FRAMEWORK="${framework}" TABLE=${framework}_table)
  target_link_libraries(test_patchy_${framework} PRIVATE Weft::plugin)
  add_dependencies(tool_test_programs test_patchy_${framework})
endforeach()

# A library that exists when `needy` is linked, and that the loader will not find.
add_library(sample_dependency SHARED dependency.c)
set_target_properties(sample_dependency PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(sample_needy PRIVATE sample_dependency)

add_executable(local_host local_host.c)
target_link_libraries(local_host PRIVATE weft_mpi_header ${CMAKE_DL_LIBS})
add_dependencies(tool_test_programs local_host)

# The examples, with faults for weft_selftest to find.
function(weft_add_broken framework name)
  set(target test_broken_${framework})
  add_library(${target} MODULE broken_${framework}.c)
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME mca_${framework}_${name}
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/broken_${framework})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE weft_plugin_interface)
  add_dependencies(tool_test_programs ${target})
endfunction()

weft_add_broken(btl socket)
weft_add_broken(coll relay)

# weft_add_example(NAME SOURCE) builds an example component, unchanged, in the folder NAME.
function(weft_add_example name source)
  add_library(example_${name} MODULE ${PROJECT_SOURCE_DIR}/examples/${name}/${source})
  set_target_properties(example_${name} PROPERTIES PREFIX "" OUTPUT_NAME mca_${name}
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name})
  target_link_libraries(example_${name} PRIVATE Weft::plugin)
  add_dependencies(tool_test_programs example_${name})
endfunction()

weft_add_example(coll_census coll_census.cpp)
weft_add_example(coll_relay coll_relay.c)
