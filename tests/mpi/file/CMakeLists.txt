weft_add_mpi_suite(file)

weft_add_mpi_test(file one_rank RANKS 1)
weft_add_mpi_test(file four_ranks RANKS 4 LABELS sample)
weft_add_mpi_test(file small_windows RANKS 5 FILTER Views.*
                  MCA io_posix_window 100 io_posix_aggregators 2)
