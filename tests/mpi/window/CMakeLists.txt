weft_add_mpi_suite(window)
set(apart *Threads.*:*Scale.*:*Refused.*:UnevenRings.*)
set(usual -${apart}:UcxAccess.*)
set(by_default)
set(by_rdma MCA osc rdma)
set(by_messages MCA osc rdma osc_rdma_direct false
    ARGUMENTS --avoiding=btl_shm_puts --avoiding=btl_shm_gets)

weft_add_mpi_test(window one_rank RANKS 1 FILTER ${usual})
foreach(way by_default by_rdma by_messages)
  weft_add_mpi_test(window two_ranks_${way} RANKS 2 FILTER ${usual} ${${way}})
  weft_add_mpi_test(window four_ranks_${way} RANKS 4 FILTER ${usual} ${${way}})
  weft_add_mpi_test(window seven_ranks_${way} RANKS 7 FILTER ${usual} ${${way}} LABELS full)
  weft_add_mpi_test(window scale_${way} RANKS 3 FILTER *Scale.* ${${way}} LABELS full)
  weft_add_mpi_test(window threads_${way} RANKS 2 FILTER *Threads.* ${${way}}
                    ARGUMENTS --threads LABELS threads)
endforeach()
weft_add_mpi_test(window four_ranks_fault_tolerant RANKS 4 FILTER ${usual} MCA mpi_ft_enable 1
                  LABELS full)
weft_add_mpi_test(window twelve_ranks_locking RANKS 12
                  FILTER LockOfAll.*/create:LockOfAll.*/allocate:DirectAccess.*)
weft_add_mpi_test(window twelve_ranks_locking_across_nodes RANKS 12
                  FILTER LockOfAll.*/create:LockMixes*/create:LockMixes*/allocate
                  MCA runtime_virtual_nodes 3 ARGUMENTS --threads LABELS threads)
weft_add_mpi_test(window without_messages_for_puts RANKS 2 FILTER *Model.*:*Transfers.*
                  MCA osc_rdma_message_limit 0 osc_rdma_long_messages false LABELS one_node
                  ARGUMENTS --using=btl_shm_puts --using=btl_shm_gets
                  --avoiding=osc_rdma_long_messages)
weft_add_mpi_test(window long_messages RANKS 12 FILTER LongTransfers.*/create:Model.*Several*/create
                  MCA btl_shm_single_copy false LABELS one_node
                  ARGUMENTS --using=osc_rdma_long_messages)
weft_add_mpi_test(window long_messages_of_threads RANKS 2 FILTER *Threads.*Long*/create
                  MCA btl_shm_single_copy false LABELS one_node threads
                  ARGUMENTS --threads --using=osc_rdma_long_messages)
weft_add_mpi_test(window long_messages_across_nodes RANKS 2 FILTER LongTransfers.*
                  MCA runtime_virtual_nodes 2 ARGUMENTS --using=osc_rdma_long_messages)
weft_add_mpi_test(window every_way_for_long_transfers RANKS 2 FILTER LongTransfers.*
                  MCA runtime_spin_time 1000000 LABELS one_node
                  ARGUMENTS --using=osc_rdma_long_messages --using=btl_shm_puts
                  --using=osc_sm_streamed_puts --using=osc_rdma_streamed_puts)
weft_add_mpi_test(window single_copy_refused RANKS 2 FILTER *Refused.* LABELS one_node)

weft_add_mpi_test(window uneven_rings RANKS 12 FILTER UnevenRings.* LABELS one_node)
weft_add_mpi_test(window very_uneven_rings RANKS 5 FILTER UnevenRings.*:Model.*Several*/create
                  MCA btl_shm_large_rings 2 btl_shm_eager_limit 0 btl_shm_fragment_size 64k
                  LABELS one_node)

# Without RDMA adapters, UCX's put, get and atomics serve only when they are asked for.
set(atomics MCA btl_ucx_remote_access always ARGUMENTS --using=btl_ucx_atomics)
set(by_ucx ${atomics} --using=btl_ucx_puts --using=btl_ucx_gets)
weft_add_mpi_test(window two_ranks_by_ucx_access RANKS 2 FILTER -${apart} ${by_ucx} MCA btl ucx
                  osc rdma osc_rdma_message_limit 0 osc_rdma_long_messages false)
weft_add_mpi_test(window four_ranks_by_ucx_access RANKS 4 FILTER -${apart} ${by_ucx}
                  MCA runtime_virtual_nodes 2)
weft_add_mpi_test(window twelve_ranks_by_ucx_access RANKS 12
                  FILTER UcxAccess.*:Updates.*/create:Model.*/create:Model.*/allocate ${by_ucx}
                  MCA runtime_virtual_nodes 3 LABELS full)
weft_add_mpi_test(window scale_by_ucx_access RANKS 3 FILTER *Scale.*/create
                  MCA btl ucx btl_ucx_remote_access always osc_rdma_long_messages false
                  ARGUMENTS --using=btl_ucx_puts --using=btl_ucx_gets LABELS full)
weft_add_mpi_test(window threads_by_ucx_access RANKS 2 FILTER *Threads.* ${atomics} --threads
                  MCA runtime_virtual_nodes 2 LABELS threads)
