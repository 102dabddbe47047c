# A btl that cuts its connections, for test_losses.py.
add_library(test_cutting_btl MODULE cutting_btl.c)
set_target_properties(test_cutting_btl PROPERTIES PREFIX "" OUTPUT_NAME mca_btl_socket
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(test_cutting_btl PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(test_cutting_btl PRIVATE weft_plugin_interface)
add_dependencies(tool_test_programs test_cutting_btl)
