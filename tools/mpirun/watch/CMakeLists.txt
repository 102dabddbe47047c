file(GLOB sources CONFIGURE_DEPENDS *.cpp ../picture/*.cpp)
add_library(weft_mpirun_watch STATIC ${sources})
target_link_libraries(weft_mpirun_watch PUBLIC
  weft_mpirun_profile weft_mpirun_ps weft_observe weft_system)
