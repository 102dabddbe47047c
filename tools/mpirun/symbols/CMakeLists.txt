add_library(weft_mpirun_symbols STATIC symbols.cpp)
target_include_directories(weft_mpirun_symbols PUBLIC ..)
target_link_libraries(weft_mpirun_symbols PUBLIC PkgConfig::libdw)
