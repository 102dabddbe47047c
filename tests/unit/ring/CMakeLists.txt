weft_add_unit_test(ring weft_plugin_interface Threads::Threads)
target_sources(unit_ring PRIVATE ${PROJECT_SOURCE_DIR}/components/btl_shm/rota.cpp)
target_include_directories(unit_ring PRIVATE ${PROJECT_SOURCE_DIR})
