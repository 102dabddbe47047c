weft_add_mpi_suite(window)
set(apart *Threads.*:*Scale.*:*Refused.*)
set(by_default)
set(by_rdma MCA osc rdma)
set(by_messages MCA osc rdma osc_rdma_direct false)

weft_add_mpi_test(window one_rank RANKS 1 FILTER -${apart})
foreach(way by_default by_rdma by_messages)
  weft_add_mpi_test(window two_ranks_${way} RANKS 2 FILTER -${apart} ${${way}})
  weft_add_mpi_test(window four_ranks_${way} RANKS 4 FILTER -${apart} ${${way}})
  weft_add_mpi_test(window seven_ranks_${way} RANKS 7 FILTER -${apart} ${${way}} LABELS full)
  weft_add_mpi_test(window scale_${way} RANKS 3 FILTER *Scale.* ${${way}} LABELS full)
  weft_add_mpi_test(window threads_${way} RANKS 2 FILTER *Threads.* ${${way}}
                    ARGUMENTS --threads LABELS threads)
endforeach()
weft_add_mpi_test(window without_messages_for_puts RANKS 2 FILTER *Model.*:*Transfers.*
                  MCA osc_rdma_message_limit 0)
weft_add_mpi_test(window single_copy_refused RANKS 2 FILTER *Refused.* LABELS one_node)
