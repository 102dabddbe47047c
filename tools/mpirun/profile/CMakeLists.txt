find_package(nlohmann_json REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(weft_mpirun_profile STATIC ${sources})
target_link_libraries(weft_mpirun_profile
  PUBLIC weft_mpirun_machine weft_mpirun_symbols weft_observe weft_system
  PRIVATE nlohmann_json::nlohmann_json)
# Each folder is one unit.
set_target_properties(weft_mpirun_profile PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(folder findings reports)
  file(GLOB sources ${folder}/*.cpp)
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${folder})
endforeach()
add_subdirectory(reports/page)
