find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(weft_selftest ${sources})
target_include_directories(weft_selftest PRIVATE .)
target_link_libraries(weft_selftest PRIVATE mpi_abi weft_mca fmt::fmt CLI11::CLI11 ${CMAKE_DL_LIBS})
# Optimising the option library costs far more build time than it could ever save.
target_compile_options(weft_selftest PRIVATE -O0)

foreach(folder checks relay)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(weft_selftest_${folder} OBJECT ${sources})
  target_include_directories(weft_selftest_${folder} PRIVATE .)
  target_link_libraries(weft_selftest_${folder} PRIVATE
    weft_mpi_header weft_mca fmt::fmt)
  # The checks compare with plain loops, which should not share the optimiser's mistakes.
  target_compile_options(weft_selftest_${folder} PRIVATE -Og)
  target_link_libraries(weft_selftest PRIVATE weft_selftest_${folder})
endforeach()

set_target_properties(weft_selftest PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
add_dependencies(weft_product weft_selftest)
install(TARGETS weft_selftest DESTINATION bin)
