# One library, which learns from the name that it is loaded by whose libraries it is to replace.
add_library(redirect MODULE redirect.cpp choice.cpp launchers.cpp process.cpp restarts.cpp
  strings.c)
target_include_directories(redirect PRIVATE .. ${PROJECT_SOURCE_DIR}/framework)
target_compile_definitions(redirect PRIVATE WEFT_MULTIARCH="${CMAKE_LIBRARY_ARCHITECTURE}")
set_target_properties(redirect PROPERTIES PREFIX "" LINKER_LANGUAGE C
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/any-abi)

# Every process of a job loads it, and an auditor gets its own copy of each library that it needs.
target_compile_options(redirect PRIVATE -O2 -fno-lto -fno-builtin -fno-stack-protector
  -U_FORTIFY_SOURCE -U_GLIBCXX_ASSERTIONS $<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions>)
target_link_options(redirect PRIVATE -nostdlib LINKER:--as-needed LINKER:-z,defs
  LINKER:-z,noseparate-code)
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_link_libraries(redirect PRIVATE c)
endif()
install(TARGETS redirect LIBRARY DESTINATION lib/any-abi)
configure_file(valgrind.supp ${PROJECT_BINARY_DIR}/lib/any-abi/valgrind.supp COPYONLY)
install(FILES valgrind.supp DESTINATION lib/any-abi)
add_dependencies(weft_product redirect)

foreach(abi mpich openmpi standard)
  weft_add_link(lib/${abi}-abi/redirect.so ../any-abi/redirect.so)
endforeach()

# Where LD_LIBRARY_PATH stands in for the redirect, each name needs a file.
weft_add_link(lib/mpich-abi/libmpich.so.12 libmpi.so.12)
weft_add_link(lib/mpich-abi/libmpi.so.0 libmpi.so.12)
weft_add_link(lib/mpich-abi/libmpifort.so.0 libmpichfort.so.12)
weft_add_link(lib/mpich-abi/libmpifort.so.12 libmpichfort.so.12)
weft_add_link(lib/openmpi-abi/libmpi_usempi_ignore_tkr.so.40 libmpi_mpifh.so.40)
weft_add_link(lib/openmpi-abi/libmpi_usempif08.so.40 libmpi_mpifh.so.40)
