# Runs the generator, and compiles the C symbols that it writes: one file for each of the table's.
set(include ${PROJECT_BINARY_DIR}/include)
set(generated ${PROJECT_BINARY_DIR}/generated)

file(GLOB tables CONFIGURE_DEPENDS table/*.def)
file(GLOB generator CONFIGURE_DEPENDS generator/*.py)
set(headers ${include}/mpi.h ${include}/mpi-ext.h ${generated}/unsupported_functions.hpp)
set(symbols)
foreach(table IN LISTS tables)
  cmake_path(GET table STEM folder)
  if(NOT folder MATCHES "^(callbacks|constants)$")
    list(APPEND headers ${generated}/calls/${folder}.hpp)
    list(APPEND symbols ${generated}/symbols/${folder}.cpp)
  endif()
endforeach()

set(adapters fortran/modules.f90)
foreach(file family.hpp entries.cpp objects.cpp twins.txt aliases.ld)
  list(APPEND adapters fortran/weft/${file} fortran/mpich/${file} fortran/openmpi/${file})
endforeach()
foreach(abi mpich openmpi)
  list(APPEND adapters abi/${abi}/mpi.h abi/${abi}/domains.hpp abi/${abi}/symbols.cpp)
endforeach()
list(TRANSFORM adapters PREPEND ${generated}/)

add_custom_command(OUTPUT ${generated}/stamp
  BYPRODUCTS ${headers} ${symbols} ${adapters} ${include}/mpif.h ${include}/mpif-ext.h
  COMMAND Python3::Interpreter -B -m generator --adapters table ${include} ${generated}
  COMMAND ${CMAKE_COMMAND} -E touch ${generated}/stamp
  DEPENDS ${tables} ${generator} abi/mpich/abi.def abi/openmpi/abi.def
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMENT "Generating mpi.h and the bindings")
# mpi.h has the project's version.
add_custom_command(OUTPUT ${generated}/stamp APPEND DEPENDS ${PROJECT_SOURCE_DIR}/CMakeLists.txt)
add_custom_target(weft_generate DEPENDS ${generated}/stamp)

# mpi.h, mpi-ext.h, calls/<folder>.hpp and unsupported_functions.hpp.
add_library(weft_mpi_header INTERFACE)
target_include_directories(weft_mpi_header INTERFACE ${include} ${generated})
add_dependencies(weft_mpi_header weft_generate)
install(FILES ${include}/mpi.h ${include}/mpi-ext.h DESTINATION include)

# The folders with `hot` or `quick` entries compile their symbols themselves, in one unit with the meanings.
list(JOIN hot_folders | hot)
list(FILTER symbols EXCLUDE REGEX "/(${hot})\\.cpp$")
add_library(weft_bindings OBJECT checks.cpp conversions.cpp gpu_queries.cpp adapter_services.cpp
  ${symbols})
set_target_properties(weft_bindings PROPERTIES UNITY_BUILD OFF)
target_include_directories(weft_bindings PRIVATE ${PROJECT_SOURCE_DIR}/framework)
target_link_libraries(weft_bindings PUBLIC weft_mpi_header weft_plugin_interface)
target_link_libraries(mpi_abi PRIVATE weft_bindings)
target_include_directories(mpi_abi INTERFACE ${include})

# What the libraries for Fortran and for other ABIs share.
pkg_check_modules(ffi REQUIRED IMPORTED_TARGET libffi)
add_library(weft_adapter INTERFACE)
target_include_directories(weft_adapter INTERFACE .)
target_link_libraries(weft_adapter INTERFACE PkgConfig::ffi)
add_dependencies(weft_adapter weft_generate)
# They serve programs that were built without any sanitizer.
if(NOT WEFT_SANITIZE)
  add_subdirectory(redirect)
  weft_add_subdirectories(. abi fortran)
endif()
