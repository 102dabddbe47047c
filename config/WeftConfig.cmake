# find_package(Weft) gives Weft::mpi for programs, and Weft::plugin and weft_add_component() for
# components. Weft_PREFIX is the installation, wherever it has been moved.
get_filename_component(Weft_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

if(NOT TARGET Weft::plugin)
  add_library(Weft::plugin INTERFACE IMPORTED)
  set_target_properties(Weft::plugin PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${Weft_PREFIX}/include")
  add_library(Weft::mpi SHARED IMPORTED)
  set_target_properties(Weft::mpi PROPERTIES
    IMPORTED_LOCATION "${Weft_PREFIX}/lib/libmpi_abi.so.1" INTERFACE_LINK_LIBRARIES Weft::plugin)
endif()

include("${CMAKE_CURRENT_LIST_DIR}/WeftComponent.cmake")
