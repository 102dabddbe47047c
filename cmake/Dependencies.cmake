# The libraries that the core needs.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2.1)
pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw)
pkg_check_modules(pmix REQUIRED IMPORTED_TARGET pmix>=4.2.2)
# PMIx's own link flags would turn DT_RPATH back into RUNPATH.
set_property(TARGET PkgConfig::pmix PROPERTY INTERFACE_LINK_OPTIONS "")
find_library(WEFT_LTDL_LIBRARY ltdl REQUIRED)
# Only the macros by which a program speaks to valgrind.
find_path(WEFT_VALGRIND_HEADERS valgrind/memcheck.h REQUIRED)
# GCC brings libbacktrace. Its header lies among GCC's own, which another compiler must not see.
find_library(WEFT_BACKTRACE_LIBRARY libbacktrace.a HINTS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES} REQUIRED)
cmake_path(GET WEFT_BACKTRACE_LIBRARY PARENT_PATH backtrace_folder)
configure_file(${backtrace_folder}/include/backtrace.h backtrace/backtrace.h COPYONLY)
add_library(backtrace INTERFACE IMPORTED)
target_include_directories(backtrace INTERFACE ${PROJECT_BINARY_DIR}/backtrace)
target_link_libraries(backtrace INTERFACE ${WEFT_BACKTRACE_LIBRARY})
