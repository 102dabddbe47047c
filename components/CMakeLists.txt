# Each folder is a component, built as a vendor's would be. Of the tree's own settings it keeps only
# the warnings and the sanitizers, so whatever else it needs must come from weft_add_component.
foreach(setting C_STANDARD CXX_STANDARD CXX_STANDARD_REQUIRED CXX_EXTENSIONS C_VISIBILITY_PRESET
                CXX_VISIBILITY_PRESET VISIBILITY_INLINES_HIDDEN POSITION_INDEPENDENT_CODE)
  unset(CMAKE_${setting})
endforeach()
get_directory_property(options COMPILE_OPTIONS)
list(REMOVE_ITEM options -fno-plt)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "${options}")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/weft)
weft_add_subdirectories(.)

get_directory_property(folders SUBDIRECTORIES)
foreach(folder IN LISTS folders)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  if(targets)
    add_dependencies(weft_for_jobs ${targets})
  endif()
endforeach()
