# Jobs on hosts made of network namespaces, under the real PRRTE and Slurm. A file whose tests
# cannot run here, for want of root or of the launcher, is reported as skipped.
find_program(WEFT_PRTERUN prterun HINTS ${WEFT_PEERS} ${PROJECT_SOURCE_DIR}/build-peers
             PATH_SUFFIXES openmpi/bin DOC "PRRTE's launcher, for the tests on several hosts")

if(WEFT_PRTERUN)
  set(prterun_setting WEFT_PRTERUN=${WEFT_PRTERUN})
endif()
weft_add_pytests(cluster ${prterun_setting})
