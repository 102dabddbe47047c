weft_add_mpi_suite(surface)
weft_add_mpi_test(surface all RANKS 2 LABELS one_node)
