find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(weft_info ${sources})
target_link_libraries(weft_info PRIVATE
  weft_mca weft_mpi_header CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(weft_info PRIVATE
  WEFT_VERSION="${PROJECT_VERSION}"
  WEFT_BUILD_TYPE="$<CONFIG>"
  WEFT_SANITIZE="${WEFT_SANITIZE}"
  WEFT_SYSTEM="${CMAKE_SYSTEM_NAME} ${CMAKE_SYSTEM_PROCESSOR}"
  WEFT_C_COMPILER="${CMAKE_C_COMPILER}"
  WEFT_CXX_COMPILER="${CMAKE_CXX_COMPILER}"
  WEFT_COMPILER_VERSION="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}"
  WEFT_PMIX_VERSION="${pmix_VERSION}"
  WEFT_HWLOC_VERSION="${hwloc_VERSION}")
# Optimising the option and JSON libraries costs far more build time than it could ever save.
target_compile_options(weft_info PRIVATE -O0)
set_target_properties(weft_info PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
install(TARGETS weft_info DESTINATION bin)
