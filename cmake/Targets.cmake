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

# Makes a symbolic link in the build tree, and installs it. NAME starts at the top of either.
function(weft_add_link name target)
  cmake_path(GET name PARENT_PATH folder)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  file(CREATE_LINK ${target} ${PROJECT_BINARY_DIR}/${name} SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/${name} DESTINATION ${folder})
endfunction()
