# The kinds of target that the project has. A folder is a unit: its sources are found, not listed.

# weft_add_subdirectories(FOLDER [NAME...]) adds the named folders under FOLDER, or all of them.
function(weft_add_subdirectories folder)
  set(names ${ARGN})
  if(NOT names)
    set(names *)
  endif()
  foreach(name IN LISTS names)
    file(GLOB lists CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/${name}/CMakeLists.txt)
    foreach(list IN LISTS lists)
      cmake_path(GET list PARENT_PATH directory)
      cmake_path(NORMAL_PATH directory)
      add_subdirectory(${directory})
    endforeach()
  endforeach()
endfunction()

# weft_add_component(FRAMEWORK_NAME) builds this folder into lib/weft/mca_FRAMEWORK_NAME.so. It sees
# the plugin headers alone, and may import no symbol of ours.
function(weft_add_component name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(mca_${name} MODULE ${sources})
  target_link_libraries(mca_${name} PRIVATE weft_plugin_interface)
  target_link_options(mca_${name} PRIVATE
    LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/component_symbols.map)
  if(NOT WEFT_SANITIZE)
    target_link_options(mca_${name} PRIVATE LINKER:-z,defs)
  endif()
  set_target_properties(mca_${name} PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/weft)
  add_dependencies(weft_product mca_${name})
  install(TARGETS mca_${name} DESTINATION lib/weft)
endfunction()
