weft_add_mpi_suite(collective)

# With auto, few ranks and little data would reach few of the algorithms.
set(operations broadcast gather scatter allgather alltoall reduce allreduce reduce_scatter scan)
set(logarithmic tree tree tree bruck bruck tree doubling doubling doubling)
set(bandwidth ring direct direct ring direct halving halving direct chain)
foreach(family logarithmic bandwidth)
  set(${family}_settings coll ^shm coll_basic_window 3)
  foreach(operation algorithm IN ZIP_LISTS operations ${family})
    list(APPEND ${family}_settings coll_basic_${operation}_algorithm ${algorithm})
  endforeach()
endforeach()
# Blocks of the longest usual length then take the algorithms that lie between the two families.
set(modest_settings coll ^shm coll_basic_window 2 coll_basic_few_ranks 1
                    coll_basic_broadcast_threshold 3000 coll_basic_reduce_scatter_threshold 5000)
set(default_settings)
set(shm_whole_settings coll_shm_warm_up 0 coll_shm_piece_size 4k coll_shm_slice_threshold 1g)
set(shm_sliced_settings coll_shm_warm_up 0 coll_shm_piece_size 4k coll_shm_slice_threshold 0
                        coll_shm_pair_limit 300 coll_shm_alltoall_limit 300
                        mpi_yield_when_idle false runtime_spin_time 0)

set(tree_settings coll_shm_warm_up 0 coll_shm_tree always coll_shm_tree_fan 2 coll_shm_tree_limit 1k)

set(quick default_1 default_2 default_3 logarithmic_5 bandwidth_5 modest_5
          shm_whole_2 shm_sliced_2 shm_sliced_3)
foreach(ranks 1 2 3 5 8 17)
  foreach(variant default logarithmic bandwidth modest shm_whole shm_sliced)
    set(filter Reference.*)
    set(labels)
    if(variant STREQUAL default)
      string(APPEND filter :Neighbors.*:Ordering.*)
    elseif(variant MATCHES ^shm)
      string(APPEND filter :Ordering.*)
      set(labels one_node)
    endif()
    if(NOT ${variant}_${ranks} IN_LIST quick)
      list(APPEND labels full)
    endif()
    weft_add_mpi_test(collective ${variant}_${ranks} RANKS ${ranks} FILTER ${filter}
      MCA ${${variant}_settings} LABELS ${labels})
  endforeach()
endforeach()

foreach(ranks 2 3)
  weft_add_mpi_test(collective large_${ranks} RANKS ${ranks} FILTER Reference.* ARGUMENTS --large
    MCA coll_shm_warm_up 0 LABELS full)
endforeach()

# Two nodes give the reference's ranks consecutive places, and more give them scattered ones. Four
# ranks on three nodes leave two alone.
set(split_settings coll_hierarchy_few_ranks 0 coll_hierarchy_segment_size 1000 coll_shm_warm_up 0)
weft_add_mpi_test(collective two_levels RANKS 5 FILTER Reference.*:Ordering.*:-*LongSums*
  MCA runtime_virtual_nodes 2 ${split_settings})
weft_add_mpi_test(collective two_levels_with_lone_ranks RANKS 4 FILTER Reference.*
  MCA runtime_virtual_nodes 3 ${split_settings})
weft_add_mpi_test(collective two_levels_default RANKS 12 FILTER Reference.*:Ordering.*
  MCA runtime_virtual_nodes 5 LABELS full)
weft_add_mpi_test(collective two_levels_large RANKS 5 FILTER Reference.* ARGUMENTS --large
  MCA runtime_virtual_nodes 2 TIMEOUT 600 LABELS full)
weft_add_mpi_test(collective two_levels_bandwidth RANKS 8 FILTER Reference.*
  MCA runtime_virtual_nodes 3 ${bandwidth_settings} LABELS full)
weft_add_mpi_test(collective two_levels_threads RANKS 5 FILTER Threads.* ARGUMENTS --threads
  MCA runtime_virtual_nodes 2 ${split_settings} LABELS threads)
weft_add_mpi_test(collective two_levels_crowd RANKS 4 FILTER Crowd.*
  MCA runtime_virtual_nodes 2 TIMEOUT 600 LABELS full)
weft_add_mpi_test(collective hierarchy RANKS 11 FILTER Hierarchy.*:Brackets.*
  MCA runtime_virtual_nodes 3 coll_hierarchy_segment_size 4k p2p_eager_credit 64k LABELS erroneous)
weft_add_mpi_test(collective brackets_by_messages RANKS 7 FILTER Brackets.*
  MCA runtime_virtual_nodes 5 coll basic coll_basic_few_ranks 1)

foreach(ranks 2 7 12)
  weft_add_mpi_test(collective shared_memory_${ranks} RANKS ${ranks} FILTER SharedMemory.*
    LABELS one_node erroneous)
endforeach()
weft_add_mpi_test(collective tree RANKS 13 FILTER Tree.*
  MCA ${tree_settings} mpi_yield_when_idle false runtime_spin_time 0 LABELS one_node erroneous)
weft_add_mpi_test(collective tree_5 RANKS 5 FILTER Reference.*:Ordering.*:Tree.Gives*
  MCA ${tree_settings} LABELS one_node)
weft_add_mpi_test(collective tree_19 RANKS 19 FILTER Reference.*:Ordering.*:Tree.Gives*
  MCA ${tree_settings} LABELS one_node full)
weft_add_mpi_test(collective streaming RANKS 3 FILTER Streaming.* MCA coll_shm_stores streaming
  LABELS one_node)
weft_add_mpi_test(collective hints RANKS 12 FILTER Hints.*)
weft_add_mpi_test(collective mistakes RANKS 3 FILTER Mistakes.*:-*InSizes*)
weft_add_mpi_test(collective unequal_sizes RANKS 3 FILTER Mistakes.InSizes* LABELS erroneous)
weft_add_mpi_test(collective unequal_sizes_in_pair RANKS 2 FILTER Mistakes.InSizes*
  LABELS erroneous one_node)
weft_add_mpi_test(collective crowd RANKS 2 FILTER Crowd.* MCA coll_shm_warm_up 0
  LABELS full)
weft_add_mpi_test(collective threads RANKS 3 FILTER Threads.* ARGUMENTS --threads LABELS threads)
