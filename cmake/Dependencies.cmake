# The libraries that the core needs.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2.1)
pkg_check_modules(pmix REQUIRED IMPORTED_TARGET pmix>=4.0)
# PMIx's own link flags would turn DT_RPATH back into RUNPATH.
set_property(TARGET PkgConfig::pmix PROPERTY INTERFACE_LINK_OPTIONS "")
find_library(WEFT_LTDL_LIBRARY ltdl REQUIRED)
