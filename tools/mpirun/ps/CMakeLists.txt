file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(weft_mpirun_ps STATIC ${sources})
target_link_libraries(weft_mpirun_ps PUBLIC weft_mpirun_command)
