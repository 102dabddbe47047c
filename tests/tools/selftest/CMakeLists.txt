# Any component, with a defect for weft_selftest to find. See altered.hpp.
add_library(test_altered MODULE altered.cpp btl.cpp others.cpp)
set_target_properties(test_altered PROPERTIES PREFIX "" OUTPUT_NAME altered
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(test_altered PRIVATE ${WEFT_TEST_OPTIMISATION})
target_link_libraries(test_altered PRIVATE weft_plugin_interface ${CMAKE_DL_LIBS})
add_dependencies(tool_test_programs test_altered)
