// What MPICH's Fortran library offers to profilers that have Fortran wrappers of their own: the
// addresses of the sentinels, and the call that sets them.
#include "fortran/sentinels.hpp"

#pragma GCC visibility push(default)
extern "C" {

int MPIR_F_NeedInit = 0;
void* MPIR_F_MPI_BOTTOM = weft::fortran::sentinel::bottom.front();
void* MPIR_F_MPI_IN_PLACE = weft::fortran::sentinel::in_place.front();
void* MPIR_F_MPI_BUFFER_AUTOMATIC = weft::fortran::sentinel::buffer_automatic.front();
void* MPIR_F_MPI_UNWEIGHTED = weft::fortran::sentinel::unweighted.front();
void* MPIR_F_MPI_WEIGHTS_EMPTY = weft::fortran::sentinel::weights_empty.front();
void* MPI_F_ARGV_NULL = weft::fortran::sentinel::argv_null.front();
void* MPI_F_ARGVS_NULL = weft::fortran::sentinel::argvs_null.front();
void* MPI_F_ERRCODES_IGNORE = weft::fortran::sentinel::errcodes_ignore.front();

/// Here they are set when the library is loaded.
void mpirinitf_() {}
}
#pragma GCC visibility pop
