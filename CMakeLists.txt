cmake_minimum_required(VERSION 3.25)
project(Weft VERSION 1.0.0 LANGUAGES C CXX DESCRIPTION "An MPI library with run-time components")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
option(BUILD_TESTING "Build the tests and benchmarks" ON)
option(CMAKE_UNITY_BUILD "Compile each folder as one unit, which is several times faster" ON)
option(WEFT_WARNINGS_ARE_ERRORS "Stop at a compiler warning" OFF)
set(WEFT_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

include(CheckLanguage)
check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
  enable_language(Fortran)
endif()

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)
set(Weft_INCLUDE_DIR ${PROJECT_SOURCE_DIR}/framework/include)
include(config/WeftComponent.cmake)

# What a job of a native program needs, and then everything but the tests and examples.
add_custom_target(weft_for_jobs DEPENDS mpi_abi mpirun)
add_custom_target(weft_product DEPENDS weft_for_jobs weft_info)

add_subdirectory(framework)
add_subdirectory(components)
weft_add_subdirectories(. config tools examples)
include(cmake/Package.cmake)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
