weft_add_component(btl_shm)
# Without it, a prefetch for writing becomes one for reading. CPUs that lack it pass over it.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_options(mca_btl_shm PRIVATE -mprfchw)
endif()
target_include_directories(mca_btl_shm SYSTEM PRIVATE ${WEFT_VALGRIND_HEADERS})
