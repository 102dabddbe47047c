# find_package(Weft) gives Weft::mpi for programs, and Weft::plugin and weft_add_component() for
# components. Weft_PREFIX is the installation, wherever it has been moved.
get_filename_component(Weft_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(Weft_INCLUDE_DIR "${Weft_PREFIX}/include")

if(NOT TARGET Weft::mpi)
  add_library(Weft::mpi SHARED IMPORTED)
  set_target_properties(Weft::mpi PROPERTIES
    IMPORTED_LOCATION "${Weft_PREFIX}/lib/libmpi_abi.so.1"
    INTERFACE_INCLUDE_DIRECTORIES "${Weft_INCLUDE_DIR}")
endif()

include("${CMAKE_CURRENT_LIST_DIR}/WeftComponent.cmake")
