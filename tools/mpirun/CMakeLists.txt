file(GLOB command_sources CONFIGURE_DEPENDS command/*.cpp)
add_library(weft_mpirun_command STATIC ${command_sources})
target_include_directories(weft_mpirun_command PUBLIC .)
target_compile_definitions(weft_mpirun_command PRIVATE WEFT_VERSION="${PROJECT_VERSION}")
target_link_libraries(weft_mpirun_command PUBLIC weft_mca)

file(GLOB placement_sources CONFIGURE_DEPENDS placement/*.cpp)
add_library(weft_mpirun_placement STATIC ${placement_sources})
target_link_libraries(weft_mpirun_placement PUBLIC weft_mpirun_command PkgConfig::hwloc)

file(GLOB machine_sources CONFIGURE_DEPENDS machine/*.cpp)
add_library(weft_mpirun_machine STATIC ${machine_sources})
target_link_libraries(weft_mpirun_machine PUBLIC weft_mpirun_placement Threads::Threads)

add_subdirectory(symbols)
add_subdirectory(ps)
add_subdirectory(watch)
add_subdirectory(profile)
add_subdirectory(collector)
add_subdirectory(cluster)
add_subdirectory(open_mpi)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(mpirun ${sources})
target_link_libraries(mpirun PRIVATE
  weft_mca weft_observe weft_system weft_mpirun_cluster weft_mpirun_machine weft_mpirun_profile
  PkgConfig::pmix)
set_target_properties(mpirun PROPERTIES INSTALL_RPATH "${pmix_LIBRARY_DIRS};${hwloc_LIBDIR}")
install(TARGETS mpirun DESTINATION bin)
weft_add_link(bin/mpiexec mpirun)
