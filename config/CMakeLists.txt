# The default parameter file, and pkg-config files under our name and those that build tools try.
configure_file(weft-mca-params.conf ${PROJECT_BINARY_DIR}/etc/weft-mca-params.conf COPYONLY)

# Installing again keeps what the administrator has written.
install(CODE "set(source \"${CMAKE_CURRENT_SOURCE_DIR}/weft-mca-params.conf\")")
install(CODE [[
  if(NOT EXISTS "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/etc/weft-mca-params.conf")
    file(INSTALL "${source}" DESTINATION "${CMAKE_INSTALL_PREFIX}/etc")
  endif()
]])

foreach(name weft mpi mpi-c mpi-cxx)
  configure_file(weft.pc.in ${PROJECT_BINARY_DIR}/lib/pkgconfig/${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/lib/pkgconfig/${name}.pc DESTINATION lib/pkgconfig)
endforeach()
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
