# Other libraries' ABIs, each in a folder of its own: one adapter, compiled with each description.

# Adds NAME_abi, as lib/NAME-abi/libmpi.so.VERSION.
function(weft_add_abi name version)
  set(symbols ${generated}/abi/${name}/symbols.cpp)
  set_source_files_properties(${symbols} PROPERTIES GENERATED ON SKIP_UNITY_BUILD_INCLUSION ON)
  add_library(${name}_abi SHARED ${symbols} bounds.cpp codes.cpp removed.cpp results.cpp
    ${name}/extras.cpp ../conversions.cpp)
  target_include_directories(${name}_abi PUBLIC ${generated}/abi/${name} ..)
  # Our library is linked by its path, since the adapter must not see our mpi.h.
  target_link_libraries(${name}_abi PRIVATE weft_adapter $<TARGET_LINKER_FILE:mpi_abi>)
  add_dependencies(${name}_abi mpi_abi)
  target_compile_options(${name}_abi PRIVATE -O2 -g1 -fno-plt)
  target_link_options(${name}_abi PRIVATE LINKER:-z,defs LINKER:-z,nodelete)
  set_target_properties(${name}_abi PROPERTIES OUTPUT_NAME mpi SOVERSION ${version}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/${name}-abi
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/..")
  install(TARGETS ${name}_abi LIBRARY DESTINATION lib/${name}-abi NAMELINK_SKIP)
  add_dependencies(weft_product ${name}_abi)
endfunction()

weft_add_abi(mpich 12)
weft_add_abi(openmpi 40)
