# mpicc, mpicxx and mpifort: one program, built once for each language.
add_library(weft_wrapper OBJECT arguments.cpp second_mpi.cpp shell.cpp wrapper.cpp)
target_link_libraries(weft_wrapper PUBLIC weft_mca)
target_compile_definitions(weft_wrapper PRIVATE
  WEFT_VERSION="${PROJECT_VERSION}" WEFT_SANITIZE="${WEFT_SANITIZE}")

function(weft_add_wrapper name language compiler_variable compiler)
  add_executable(${name} main.cpp)
  target_link_libraries(${name} PRIVATE weft_wrapper weft_mca)
  target_compile_definitions(${name} PRIVATE WRAPPER_NAME="${name}" WRAPPER_LANGUAGE="${language}"
    WRAPPER_VARIABLE="${compiler_variable}" WRAPPER_COMPILER="${compiler}")
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  install(TARGETS ${name} DESTINATION bin)
  add_dependencies(weft_product ${name})
  foreach(other_name IN LISTS ARGN)
    weft_add_link(bin/${other_name} ${name})
  endforeach()
endfunction()

weft_add_wrapper(mpicc C WEFT_CC ${CMAKE_C_COMPILER})
weft_add_wrapper(mpicxx C++ WEFT_CXX ${CMAKE_CXX_COMPILER} mpic++ mpiCC)
if(TARGET mpifort_abi)
  weft_add_wrapper(mpifort Fortran WEFT_FC ${CMAKE_Fortran_COMPILER} mpif90 mpif77)
endif()
