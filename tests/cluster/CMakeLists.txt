# Jobs on two hosts made of network namespaces, under the real PRRTE and Slurm. A file whose tests
# cannot run here, for want of root or of the launcher, is reported as skipped.
find_program(WEFT_PRTERUN prterun DOC "PRRTE's launcher, for the tests on two hosts")

file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS files)
  cmake_path(GET file STEM name)
  string(REGEX REPLACE "^test_" "" name ${name})
  add_test(NAME cluster.${name} COMMAND ${WEFT_PYTEST} -q -rs -p no:cacheprovider ${file})
  set(environment ${weft_pytest_environment})
  if(WEFT_PRTERUN)
    list(APPEND environment WEFT_PRTERUN=${WEFT_PRTERUN})
  endif()
  set_tests_properties(cluster.${name} PROPERTIES
    TIMEOUT ${WEFT_TEST_TIMEOUT} LABELS cluster ENVIRONMENT "${environment}"
    SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in ")
  if(name MATCHES "^full_")
    set_tests_properties(cluster.${name} PROPERTIES LABELS "cluster;full")
  endif()
endforeach()
