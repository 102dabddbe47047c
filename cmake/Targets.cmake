# A folder is a unit: its sources are found, not listed.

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
