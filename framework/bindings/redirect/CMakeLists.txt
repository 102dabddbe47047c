# One library, which learns from the name that it is loaded by whose libraries it is to replace.
add_library(redirect MODULE redirect.c)
set_target_properties(redirect PROPERTIES PREFIX ""
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/any-abi)
install(TARGETS redirect LIBRARY DESTINATION lib/any-abi)
add_dependencies(weft_for_jobs redirect)

foreach(folder lib/mpich-abi lib/openmpi-abi lib/standard-abi)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  file(CREATE_LINK ../any-abi/redirect.so ${PROJECT_BINARY_DIR}/${folder}/redirect.so SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/${folder}/redirect.so DESTINATION ${folder})
endforeach()
