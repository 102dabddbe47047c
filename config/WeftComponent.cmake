# weft_add_component(FRAMEWORK_NAME [SOURCE...]) makes the target mca_FRAMEWORK_NAME, which builds
# mca_FRAMEWORK_NAME.so and installs it in lib/weft. With no sources it takes this folder's. The
# component sees the plugin headers alone, exports one symbol, and may import none of Weft's.
function(weft_add_component name)
  set(sources ${ARGN})
  if(NOT sources)
    file(GLOB sources CONFIGURE_DEPENDS *.c *.cpp)
  endif()
  add_library(mca_${name} MODULE ${sources})
  set_target_properties(mca_${name} PROPERTIES PREFIX "")
  target_link_libraries(mca_${name} PRIVATE Weft::plugin)
  target_link_options(mca_${name} PRIVATE
    "LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/component_symbols.map")
  # A sanitizer's symbols come from the program.
  if(NOT WEFT_SANITIZE)
    target_link_options(mca_${name} PRIVATE LINKER:-z,defs)
  endif()
  install(TARGETS mca_${name} DESTINATION lib/weft)
endfunction()
