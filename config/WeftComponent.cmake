# How a component is built, in Weft's own tree as in a vendor's. Whoever includes this sets
# Weft_INCLUDE_DIR. The pkg-config files are made from the same three lists.

# The C++ helpers compile fmt into the component, which then needs no libfmt to link or to run.
set(Weft_PLUGIN_DEFINITION FMT_HEADER_ONLY=1)
set(Weft_PLUGIN_FLAGS -fPIC -fvisibility=hidden -fno-plt)
set(Weft_PLUGIN_CXX_FLAGS -fvisibility-inlines-hidden)

if(NOT TARGET Weft::plugin)
  add_library(Weft::plugin INTERFACE IMPORTED)
  set_target_properties(Weft::plugin PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${Weft_INCLUDE_DIR}" SYSTEM OFF)
  target_compile_features(Weft::plugin INTERFACE cxx_std_20)
  target_compile_definitions(Weft::plugin INTERFACE ${Weft_PLUGIN_DEFINITION})
  target_compile_options(Weft::plugin INTERFACE
    ${Weft_PLUGIN_FLAGS} "$<$<COMPILE_LANGUAGE:CXX>:${Weft_PLUGIN_CXX_FLAGS}>")
  # A component that uses only the C headers does without fmt.
  if(CMAKE_CXX_COMPILER_LOADED)
    find_package(fmt QUIET)
    target_link_libraries(Weft::plugin INTERFACE $<TARGET_NAME_IF_EXISTS:fmt::fmt-header-only>)
  endif()
endif()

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
