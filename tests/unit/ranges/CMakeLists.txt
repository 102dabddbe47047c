weft_add_unit_test(ranges weft_mca)
target_sources(unit_ranges PRIVATE ${PROJECT_SOURCE_DIR}/framework/mpi/group/peer_table.cpp)
