weft_add_unit_test(mca weft_mca)
target_compile_definitions(unit_mca PRIVATE WEFT_BUILD="${PROJECT_BINARY_DIR}")
add_dependencies(unit_mca mca_btl_shm mca_coll_basic mca_coll_hierarchy mca_coll_shm mca_dt_engine)
