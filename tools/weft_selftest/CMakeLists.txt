find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(weft_selftest ${sources})
target_link_libraries(weft_selftest PRIVATE mpi_abi fmt::fmt CLI11::CLI11)
# The checks compare with plain loops, which should not share the optimiser's mistakes.
target_compile_options(weft_selftest PRIVATE -Og)
set_target_properties(weft_selftest PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
add_dependencies(weft_product weft_selftest)
install(TARGETS weft_selftest DESTINATION bin)
