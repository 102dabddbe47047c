# The program starts and ends MPI in several ways, so it has its own main function. Its model does
# most of the work, so it is optimised.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(test_mixed ${sources} ../sanitizers.cpp)
target_compile_options(test_mixed PRIVATE -O1)
target_link_libraries(test_mixed PRIVATE mpi_abi Threads::Threads)
add_dependencies(mpi_tests test_mixed)

function(weft_add_seeds first last labels seconds)
  weft_add_test(mixed.seeds_${first}_to_${last} "${labels}" ${seconds}
    ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/run_seeds.py ${PROJECT_BINARY_DIR}/bin/mpirun
    $<TARGET_FILE:test_mixed> ${first} ${last} --timeout=${WEFT_TEST_TIMEOUT} ${options})
endfunction()

if(NOT TARGET mca_btl_ucx)
  set(options --without-ucx)
endif()
math(EXPR seconds "2 * ${WEFT_TEST_TIMEOUT}")
set(labels mpi mixed threads own_transport)
weft_add_seeds(16 17 "${labels}" ${seconds})
# These have few ranks, and so are the sample for the sanitizers.
weft_add_seeds(18 21 "${labels}" ${seconds})
weft_add_seeds(22 30 "${labels}" ${seconds})

# These lack the label "mpi", which would have the sanitizers run them too.
foreach(first RANGE 101 1001 100)
  math(EXPR last "${first} + 99")
  weft_add_seeds(${first} ${last} "mixed;full" 1800)
endforeach()
