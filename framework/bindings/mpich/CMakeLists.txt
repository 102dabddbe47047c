# MPICH's ABI, in a folder of its own: libmpi.so.12, which Debian calls libmpich.so.12.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${mpich_folder})

# Our library is linked by its path, since the adapter must not see our mpi.h.
add_library(mpich_abi SHARED ${generated}/mpich/symbols.cpp results.cpp extras.cpp
  ../conversions.cpp)
target_include_directories(mpich_abi PUBLIC ${generated}/mpich)
target_link_libraries(mpich_abi PRIVATE weft_adapter $<TARGET_LINKER_FILE:mpi_abi>)
add_dependencies(mpich_abi mpi_abi)
target_compile_options(mpich_abi PRIVATE -O2)
target_link_options(mpich_abi PRIVATE LINKER:-z,defs LINKER:-z,nodelete)
set_target_properties(mpich_abi PROPERTIES OUTPUT_NAME mpi SOVERSION 12 UNITY_BUILD OFF
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/..")
set_source_files_properties(${generated}/mpich/symbols.cpp PROPERTIES GENERATED ON)

file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
file(CREATE_LINK libmpi.so.12 ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libmpich.so.12 SYMBOLIC)
install(TARGETS mpich_abi LIBRARY DESTINATION ${mpich_folder} NAMELINK_SKIP)
install(FILES ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libmpich.so.12 DESTINATION ${mpich_folder})
add_dependencies(weft_product mpich_abi)
