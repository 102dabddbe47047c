# Open MPI shows this name when it cannot load the component, so the name is the message.
set(component weft_mpirun_could_not_replace_this_open_mpi)
target_compile_definitions(weft_mpirun_machine PRIVATE WEFT_TRAP_COMPONENT="${component}")

set(system ${PROJECT_SOURCE_DIR}/framework/system)
add_library(open_mpi_trap MODULE component.cpp ${system}/other_mpi.cpp ${system}/place.cpp)
target_include_directories(open_mpi_trap PRIVATE .. ${PROJECT_SOURCE_DIR}/framework)
target_compile_definitions(open_mpi_trap PRIVATE
  WEFT_TRAP_COMPONENT="${component}" WEFT_TRAP_SYMBOL=mca_memchecker_${component}_component)
target_link_libraries(open_mpi_trap PRIVATE weft_plugin_interface ${CMAKE_DL_LIBS})
# It is loaded into programs that were built without any sanitizer.
target_compile_options(open_mpi_trap PRIVATE -fno-sanitize=all)
target_link_options(open_mpi_trap PRIVATE -fno-sanitize=all LINKER:-z,defs)
set_target_properties(open_mpi_trap PROPERTIES PREFIX "" OUTPUT_NAME mca_memchecker_${component}
  UNITY_BUILD OFF LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/open-mpi-trap)
install(TARGETS open_mpi_trap LIBRARY DESTINATION lib/open-mpi-trap)
add_dependencies(weft_for_jobs open_mpi_trap)
