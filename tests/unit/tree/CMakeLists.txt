weft_add_unit_test(tree weft_plugin_interface)
target_sources(unit_tree PRIVATE ${PROJECT_SOURCE_DIR}/components/coll_shm/tree.cpp)
target_include_directories(unit_tree PRIVATE ${PROJECT_SOURCE_DIR})
