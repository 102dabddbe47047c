# Components with the mistakes that a vendor might make, for test_careless_components.py. Each has a
# folder of its own, and the variable MISTAKE says which one it makes.
function(weft_add_careless framework name source)
  set(target test_careless_${framework})
  add_library(${target} MODULE ${source})
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME mca_${framework}_${name}
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${framework})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE Weft::plugin)
  add_dependencies(tool_test_programs ${target})
endfunction()

weft_add_careless(btl socket careless_btl.c)
weft_add_careless(coll careless careless_coll.cpp)
weft_add_careless(io careless careless_io.c)

add_executable(older_host older_host.c)
target_link_libraries(older_host PRIVATE weft_plugin_interface ${CMAKE_DL_LIBS})
add_dependencies(tool_test_programs older_host)
