file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(weft_mpirun_collector STATIC ${sources})
target_link_libraries(weft_mpirun_collector PUBLIC weft_mpirun_watch weft_mpirun_profile)
target_compile_definitions(weft_mpirun_collector PRIVATE WEFT_VERSION="${PROJECT_VERSION}")
