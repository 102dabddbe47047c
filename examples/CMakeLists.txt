# Each NAME.c here is a whole MPI program: `mpicc NAME.c` builds it. The tests run them.
if(BUILD_TESTING)
  file(GLOB sources CONFIGURE_DEPENDS *.c)
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    add_executable(example_${name} ${source})
    target_link_libraries(example_${name} PRIVATE mpi_abi)
    set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
  endforeach()
endif()

# The example components are projects of their own. Here they are only held to our warnings.
if(BUILD_TESTING)
  add_library(example_components OBJECT btl_socket/btl_socket.c coll_relay/coll_relay.c)
  set_target_properties(example_components PROPERTIES UNITY_BUILD OFF)
  target_link_libraries(example_components PRIVATE Weft::plugin)
endif()
