file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(weft_mpirun_cluster STATIC ${sources})
target_link_libraries(weft_mpirun_cluster PUBLIC weft_mpirun_collector)
