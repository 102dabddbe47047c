weft_add_mpi_suite(datatype)

# The spy is a dt component in a folder of its own. Through it the tests reach the data services.
add_library(test_dt_spy MODULE spy/spy.cpp)
set_target_properties(test_dt_spy PROPERTIES
  PREFIX "" OUTPUT_NAME mca_dt_spy LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/components)
target_link_libraries(test_dt_spy PRIVATE weft_plugin_interface ${CMAKE_DL_LIBS})
target_compile_definitions(test_dt_spy PRIVATE ENGINE_FILE="$<TARGET_FILE:mca_dt_engine>")
target_link_libraries(test_datatype PRIVATE weft_plugin_interface ${CMAKE_DL_LIBS})
target_compile_definitions(test_datatype PRIVATE SPY_FILE="$<TARGET_FILE:test_dt_spy>")
add_dependencies(test_datatype test_dt_spy mca_dt_engine)
set(with_spy mca_base_component_path ${CMAKE_CURRENT_BINARY_DIR}/components)

weft_add_mpi_test(datatype rules RANKS 1
  FILTER Bounds.*:Contents.*:Refusals.*:Packing.*:Lifetime.*:PlainForms.*:ShortFloats.* LABELS one_node)
weft_add_mpi_test(datatype messages RANKS 2 FILTER Messages.*)
weft_add_mpi_test(datatype short_floats RANKS 3 FILTER ShortFloatsOfRanks.*)
weft_add_mpi_test(datatype huge RANKS 2 FILTER Huge.* LABELS full one_node)
weft_add_mpi_test(datatype plans RANKS 1 FILTER Plans.* MCA ${with_spy} LABELS one_node)
weft_add_mpi_test(datatype no_component RANKS 1 FILTER NoComponent.*:Reductions.Dense*
  MCA dt ^engine LABELS one_node)
foreach(isa portable avx2 avx512)
  weft_add_mpi_test(datatype ${isa} RANKS 1 FILTER Property.*:Reductions.*
    MCA ${with_spy} dt_engine_isa ${isa} LABELS one_node)
  weft_add_mpi_test(datatype gaps_${isa} RANKS 1 FILTER Gaps.* MCA dt_engine_isa ${isa}
    LABELS one_node threads)
endforeach()
