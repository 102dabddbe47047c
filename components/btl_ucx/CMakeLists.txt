pkg_check_modules(ucx ucx>=1.13)
if(NOT ucx_FOUND)
  message(STATUS "No UCX: btl_ucx is left out, and jobs stay on one machine")
  return()
endif()

# UCX is loaded when the component opens, so only its headers are needed here.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
weft_add_component(btl_ucx ${sources})
target_include_directories(mca_btl_ucx SYSTEM PRIVATE ${ucx_INCLUDE_DIRS})
target_compile_definitions(mca_btl_ucx PRIVATE WEFT_UCX_LIBRARY_DIR="${ucx_LIBDIR}")
target_link_libraries(mca_btl_ucx PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)
