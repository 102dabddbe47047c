# Components that build on other components, and those that test_stacking.py puts beside them.

# weft_add_stacked(NAME SOURCE HEADERS) builds NAME/mca_NAME.so.
function(weft_add_stacked name source headers)
  set(target test_stacked_${name})
  add_library(${target} MODULE ${source})
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME mca_${name}
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/${headers})
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
  add_dependencies(tool_test_programs ${target})
endfunction()

foreach(name coll_levels io_tally)
  weft_add_stacked(${name} ${PROJECT_SOURCE_DIR}/examples/${name}/${name}.c framework/include)
endforeach()
weft_add_stacked(btl_socket ../frozen/1.0/examples/btl_socket/btl_socket.c tests/tools/frozen/1.0)
# That source defines it.
target_compile_options(test_stacked_btl_socket PRIVATE -U_GNU_SOURCE)
weft_add_stacked(coll_witness coll_witness.c tests/tools/frozen/1.0)
weft_add_stacked(io_plain io_plain.c tests/tools/frozen/1.0)
weft_add_stacked(io_picky io_picky.c framework/include)
