# Fortran's entry points are C++, built for each family's ABI. Only our own modules need a Fortran
# compiler, which must be gfortran: the entries rely on its names and array descriptors.

# weft_fortran_library(TARGET FAMILY C_LIBRARY [ONLY_TWINS] SOURCE...)
# The calls into C are compiled once. A copy with other names is their PMPI_ twins, which with
# ONLY_TWINS serve under both names. See ../generator/fortran_library.py.
function(weft_fortran_library target family c_library)
  cmake_parse_arguments(PARSE_ARGV 3 given ONLY_TWINS "" "")
  set(own ${generated}/fortran/${family})
  set_source_files_properties(${own}/entries.cpp ${own}/objects.cpp PROPERTIES GENERATED ON)
  add_library(${target}_calls STATIC ${own}/entries.cpp removed.cpp)
  set(twins ${CMAKE_CURRENT_BINARY_DIR}/lib${target}_twins.a)
  add_custom_command(OUTPUT ${twins} DEPENDS ${target}_calls ${own}/twins.txt
    COMMAND ${CMAKE_OBJCOPY} --redefine-syms=${own}/twins.txt $<TARGET_FILE:${target}_calls> ${twins})

  add_library(${target} SHARED ${own}/objects.cpp attributes.cpp procedures.cpp sentinels.cpp
    ${twins} ${given_UNPARSED_ARGUMENTS})
  set(archives ${twins})
  if(NOT given_ONLY_TWINS)
    list(APPEND archives $<TARGET_FILE:${target}_calls>)
  endif()
  target_link_libraries(${target} PRIVATE -Wl,--whole-archive ${archives} -Wl,--no-whole-archive
    ${own}/aliases.ld ${CMAKE_DL_LIBS})
  target_link_options(${target} PRIVATE LINKER:-z,defs)
  foreach(part ${target}_calls ${target})
    target_include_directories(${part} PRIVATE ${own})
    target_link_libraries(${part} PRIVATE weft_adapter ${c_library})
    target_compile_options(${part} PRIVATE -O1 -fno-lto -fno-plt)
  endforeach()
  add_dependencies(weft_product ${target})
endfunction()

weft_fortran_library(mpichfort mpich mpich_abi descriptor.cpp sections.cpp mpich.cpp)
set_target_properties(mpichfort PROPERTIES SOVERSION 12 BUILD_WITH_INSTALL_RPATH ON
  INSTALL_RPATH "$ORIGIN" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/mpich-abi)
install(TARGETS mpichfort LIBRARY DESTINATION lib/mpich-abi NAMELINK_SKIP)

# Open MPI has three libraries, which here are one.
weft_fortran_library(mpi_mpifh openmpi openmpi_abi ONLY_TWINS)
set_target_properties(mpi_mpifh PROPERTIES SOVERSION 40 BUILD_WITH_INSTALL_RPATH ON
  INSTALL_RPATH "$ORIGIN" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/openmpi-abi)
install(TARGETS mpi_mpifh LIBRARY DESTINATION lib/openmpi-abi NAMELINK_SKIP)

if(NOT CMAKE_Fortran_COMPILER_ID STREQUAL GNU)
  message(STATUS "No gfortran: mpifort and the Fortran modules are left out")
  return()
endif()

set_source_files_properties(${generated}/fortran/modules.f90 PROPERTIES GENERATED ON)
weft_fortran_library(mpifort_abi weft mpi_abi descriptor.cpp sections.cpp ${generated}/fortran/modules.f90)
target_link_libraries(mpifort_abi INTERFACE mpi_abi)
target_compile_options(mpifort_abi PRIVATE $<$<COMPILE_LANGUAGE:Fortran>:-ffree-line-length-none>)
set_target_properties(mpifort_abi PROPERTIES SOVERSION 1 INSTALL_RPATH "$ORIGIN"
  Fortran_MODULE_DIRECTORY ${include} Fortran_PREPROCESS OFF)
install(TARGETS mpifort_abi DESTINATION lib)
install(FILES ${include}/mpif.h ${include}/mpi.mod ${include}/mpi_f08.mod ${include}/mpif-ext.h
  ${include}/mpi_ext.mod ${include}/mpi_f08_ext.mod DESTINATION include)
