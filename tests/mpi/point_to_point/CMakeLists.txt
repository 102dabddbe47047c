weft_add_mpi_suite(point_to_point)

# Ranks sleep at once, and no timer hides a lost wake-up.
set(only_woken runtime_spin_time 0 runtime_report_after 1000000000)
set(apart *Huge.*:*Threads.*:*Refused.*:*Soak.*)
weft_add_mpi_test(point_to_point one_rank RANKS 1 FILTER -${apart})
weft_add_mpi_test(point_to_point two_ranks RANKS 2 FILTER -${apart} LABELS sample)
weft_add_mpi_test(point_to_point five_ranks RANKS 5 FILTER -${apart}:Copies.*)
weft_add_mpi_test(point_to_point two_copies RANKS 2 FILTER -${apart}
                  MCA btl_shm_single_copy false LABELS one_node)
weft_add_mpi_test(point_to_point ucx_rendezvous RANKS 2 FILTER -${apart}
                  MCA btl ucx btl_ucx_rendezvous always btl_ucx_eager_limit 16k LABELS full)
weft_add_mpi_test(point_to_point little_credit RANKS 3 FILTER Pressure.*:Matching.*
                  MCA p2p_eager_credit 8k)
weft_add_mpi_test(point_to_point sleeping RANKS 2 FILTER Waking.* MCA ${only_woken})
weft_add_mpi_test(point_to_point threads RANKS 2 FILTER Threads.* ARGUMENTS --threads
                  LABELS threads)
weft_add_mpi_test(point_to_point single_copy_refused RANKS 2 FILTER Refused.* LABELS one_node)
weft_add_mpi_test(point_to_point huge RANKS 2 FILTER Huge.* LABELS full)

# Each of its two million messages wakes a sleeping core, which is slow on some virtual machines.
math(EXPR soak_seconds "${WEFT_TEST_TIMEOUT} * 5")
weft_add_mpi_test(point_to_point sleeping_soak RANKS 2 FILTER Soak.* MCA ${only_woken}
                  TIMEOUT ${soak_seconds} LABELS full one_node)
