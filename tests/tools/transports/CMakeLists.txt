# A btl with the entries of version 1.1, for test_transports.py.
add_library(test_slow_btl MODULE slow_btl.c)
set_target_properties(test_slow_btl PROPERTIES PREFIX "" OUTPUT_NAME mca_btl_socket
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(test_slow_btl PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(test_slow_btl PRIVATE weft_plugin_interface)
add_dependencies(tool_test_programs test_slow_btl)
