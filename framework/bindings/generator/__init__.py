"""Turns the table of MPI functions and constants into mpi.h and the C bindings."""
