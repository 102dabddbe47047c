weft_add_mpi_suite(file)
# For the functions of system_calls.cpp.
set_target_properties(test_file PROPERTIES ENABLE_EXPORTS ON)
target_link_libraries(test_file PRIVATE ${CMAKE_DL_LIBS})

set(ordinary -Threads.*:Mapping.*:VerySlowWrite.*:*Memory.*:Computing.*)
weft_add_mpi_test(file one_rank RANKS 1 FILTER ${ordinary})
weft_add_mpi_test(file four_ranks RANKS 4 FILTER ${ordinary} LABELS sample)
weft_add_mpi_test(file twelve_ranks RANKS 12 FILTER ${ordinary} LABELS full)
weft_add_mpi_test(file small_windows RANKS 5 FILTER Views.*
                  MCA io_posix_window 100 io_posix_aggregators 2)
weft_add_mpi_test(file overlapping RANKS 3 FILTER ${ordinary} MCA io_posix_overlap 1)
weft_add_mpi_test(file streams RANKS 3
                  FILTER Views.*:Access.*:Failures.*:Forms.*:Staging.*:Overlap.*-*Converts*
                  MCA mpi_file_stage 1 io_posix_window 37 io_posix_overlap 1)
weft_add_mpi_test(file domains_on_nodes RANKS 7 FILTER Domains.* MCA runtime_virtual_nodes 3)
weft_add_mpi_test(file computing RANKS 2 FILTER Computing.* LABELS sample)
weft_add_mpi_test(file mapping RANKS 2 FILTER Mapping.*)
weft_add_mpi_test(file crowded_gaps RANKS 12 FILTER Threads.*Gaps* ARGUMENTS --threads
                  LABELS threads)
weft_add_mpi_test(file threads RANKS 3 FILTER Threads.* ARGUMENTS --threads LABELS threads)
weft_add_mpi_test(file very_slow RANKS 3 FILTER VerySlowWrite.* LABELS full)
# A sanitizer ends the process when memory runs out, and holds on to what is freed.
if(NOT WEFT_SANITIZE)
  weft_add_mpi_test(file short_of_memory RANKS 3 FILTER ShortOfMemory.*
                    MCA io_posix_window 1g io_posix_aggregators 1)
  weft_add_mpi_test(file peak_memory RANKS 2 FILTER Small/PeakMemory.*)
  weft_add_mpi_test(file peak_memory_of_gigabytes RANKS 2 FILTER Huge/PeakMemory.* TIMEOUT 600
                    LABELS full one_node)
endif()
