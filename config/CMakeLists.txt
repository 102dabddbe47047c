# What is installed for administrators and for build tools.
configure_file(weft-mca-params.conf ${PROJECT_BINARY_DIR}/etc/weft-mca-params.conf COPYONLY)

# Installing again keeps what the administrator has written.
install(CODE "set(source \"${CMAKE_CURRENT_SOURCE_DIR}/weft-mca-params.conf\")")
install(CODE [[
  if(NOT EXISTS "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/etc/weft-mca-params.conf")
    file(INSTALL "${source}" DESTINATION "${CMAKE_INSTALL_PREFIX}/etc")
  endif()
]])

configure_file(valgrind.supp ${PROJECT_BINARY_DIR}/lib/weft/valgrind.supp COPYONLY)
install(FILES valgrind.supp DESTINATION lib/weft)

# Makes FOLDER/NAME.pc for each name that follows.
function(weft_add_pkg_config folder libraries)
  cmake_path(RELATIVE_PATH PROJECT_BINARY_DIR BASE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
    OUTPUT_VARIABLE way_up)
  foreach(name IN LISTS ARGN)
    configure_file(weft.pc.in ${PROJECT_BINARY_DIR}/${folder}/${name}.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/${folder}/${name}.pc DESTINATION ${folder})
  endforeach()
endfunction()

# Weft under the names of other MPIs, for builds that insist on those. They are kept out of lib,
# where they could capture the builds that really want another MPI.
set(home lib/mpi-home)
weft_add_pkg_config(lib/pkgconfig -lmpi_abi weft mpi mpi-c mpi-cxx)
# Meson asks for these before it tries a wrapper.
weft_add_pkg_config(${home}/lib/pkgconfig -lmpi_abi ompi-c ompi-cxx)
# Without Fortran a link is to fail for want of symbols, and not to take another MPI's library.
set(fortran_library libmpi_abi.so.1)
if(TARGET mpifort_abi)
  set(fortran_library libmpifort_abi.so.1)
  block()
    set(language_flags " -fallow-argument-mismatch")
    weft_add_pkg_config(lib/pkgconfig "-lmpifort_abi -lmpi_abi" mpi-fort)
    weft_add_pkg_config(${home}/lib/pkgconfig "-lmpifort_abi -lmpi_abi" ompi-fort)
  endblock()
endif()

weft_add_link(${home}/bin ../../bin)
weft_add_link(${home}/include ../../include)
# The dynamic loader asks for these, if a build has made this folder its run path.
foreach(library IN ITEMS libmpi_abi.so.1 ${fortran_library})
  weft_add_link(${home}/lib/${library} ../../${library})
endforeach()
foreach(name mpi mpi_abi mpich mpi++ mpi_cxx mpicxx mpichcxx)
  weft_add_link(${home}/lib/lib${name}.so ../../libmpi_abi.so.1)
endforeach()
foreach(name mpifort mpichfort mpichf90 fmpich mpi_f77 mpi_f90 mpi_mpifh mpi_usempi
             mpi_usempi_ignore_tkr mpi_usempif08)
  weft_add_link(${home}/lib/lib${name}.so ../../${fortran_library})
endforeach()

set(modulefile share/modulefiles/weft/${PROJECT_VERSION})
configure_file(modulefile.in ${PROJECT_BINARY_DIR}/${modulefile} @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/${modulefile} DESTINATION share/modulefiles/weft)

list(JOIN Weft_PLUGIN_FLAGS " " plugin_flags)
list(JOIN Weft_PLUGIN_CXX_FLAGS " " plugin_cxx_flags)
foreach(name weft-plugin weft-plugin-cxx)
  configure_file(${name}.pc.in ${PROJECT_BINARY_DIR}/lib/pkgconfig/${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/lib/pkgconfig/${name}.pc DESTINATION lib/pkgconfig)
endforeach()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(WeftConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES WeftConfig.cmake WeftComponent.cmake component_symbols.map
              ${CMAKE_CURRENT_BINARY_DIR}/WeftConfigVersion.cmake DESTINATION lib/cmake/Weft)

install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/man/ DESTINATION share/man/man1)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/weft)
