# The core: libmpi_abi.so.1, from one object library for each folder.

# The plugin headers as the core sees them. Components have Weft::plugin.
add_library(weft_plugin_interface INTERFACE)
target_include_directories(weft_plugin_interface INTERFACE include)
target_link_libraries(weft_plugin_interface INTERFACE fmt::fmt)
install(DIRECTORY include/weft DESTINATION include)

# Adds folders of the core, with those inside them, as the object library NAME, which sees the
# libraries that follow.
function(weft_add_layer name folders)
  list(TRANSFORM folders APPEND /*.cpp)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folders})
  if(sources)
    add_library(${name} OBJECT ${sources})
    target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/framework)
    target_link_libraries(${name} PUBLIC weft_plugin_interface ${ARGN})
    target_link_libraries(mpi_abi PRIVATE ${name})
  endif()
endfunction()

add_library(mpi_abi SHARED)
set_target_properties(mpi_abi PROPERTIES
  LINKER_LANGUAGE CXX SOVERSION 1 INSTALL_RPATH "${pmix_LIBRARY_DIRS};${hwloc_LIBDIR}")
# Components and their threads may outlive a dlclose, so the library stays loaded.
target_link_options(mpi_abi PRIVATE
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/library_symbols.map LINKER:-z,nodelete)
install(TARGETS mpi_abi DESTINATION lib)

set(hot_folders attribute communicator datatype environment group point_to_point request window)
# Defines weft_mpi_header, for the generated mpi.h.
weft_add_subdirectories(. bindings)

weft_add_layer(weft_mca "support;mca" ${WEFT_LTDL_LIBRARY} ${CMAKE_DL_LIBS})
weft_add_layer(weft_system system ${CMAKE_DL_LIBS})
weft_add_layer(weft_observe observe)
# Most of it is for mpirun, and none is hot. The library's size counts in every rank's memory.
target_compile_options(weft_observe PRIVATE -Os -ffunction-sections)
target_link_options(mpi_abi PRIVATE LINKER:--gc-sections)
weft_add_layer(weft_runtime runtime PkgConfig::pmix PkgConfig::hwloc Threads::Threads backtrace)
target_include_directories(weft_runtime SYSTEM PRIVATE ${WEFT_VALGRIND_HEADERS})
string(COMPARE NOTEQUAL "${WEFT_SANITIZE}" "" is_sanitized)
target_compile_definitions(weft_runtime PRIVATE WEFT_IS_SANITIZED=${is_sanitized})
weft_add_layer(weft_p2p "data;p2p")
file(GLOB concepts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/mpi mpi/*)
foreach(concept IN LISTS concepts)
  weft_add_layer(weft_mpi_${concept} mpi/${concept} $<TARGET_NAME_IF_EXISTS:weft_mpi_header>)
endforeach()
foreach(folder IN LISTS hot_folders)
  target_sources(weft_mpi_${folder} PRIVATE ${PROJECT_BINARY_DIR}/generated/symbols/${folder}.cpp)
endforeach()
# The vectoriser would pass a send's envelope through the stack, on its way between two registers.
target_compile_options(weft_mpi_point_to_point PRIVATE -fno-tree-slp-vectorize)
# A sanitizer follows frame pointers from MPI_Alloc_mem's malloc to the program's line.
target_compile_options(weft_mpi_environment PRIVATE -fno-omit-frame-pointer)
