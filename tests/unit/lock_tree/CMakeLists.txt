weft_add_unit_test(lock_tree weft_plugin_interface)
target_sources(unit_lock_tree PRIVATE ${PROJECT_SOURCE_DIR}/components/osc_rdma/lock_tree.cpp)
target_include_directories(unit_lock_tree PRIVATE ${PROJECT_SOURCE_DIR})
