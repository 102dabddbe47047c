// The module procedures of MPICH's `use mpi`, under the names that gfortran gives them.
#include "fortran/arguments.hpp"

#define WEFT_COMPARISONS(kind)                                            \
  int __mpi_constants_MOD_##kind##eq(const int* one, const int* other) {  \
    return *one == *other;                                                \
  }                                                                       \
  int __mpi_constants_MOD_##kind##neq(const int* one, const int* other) { \
    return *one != *other;                                                \
  }

#define WEFT_SIZEOF_ONE(name, bytes)                                        \
  void __mpi_sizeofs_MOD_mpi_sizeof_##name(void*, int* size, int* ierror) { \
    *size = (bytes);                                                        \
    *ierror = MPI_SUCCESS;                                                  \
  }
#define WEFT_SIZEOF(name, bytes) WEFT_SIZEOF_ONE(name, bytes) WEFT_SIZEOF_ONE(name##v, bytes)

#pragma GCC visibility push(default)
extern "C" {

WEFT_COMPARISONS(comm)
WEFT_COMPARISONS(datatype)
WEFT_COMPARISONS(errhandler)
WEFT_COMPARISONS(file)
WEFT_COMPARISONS(group)
WEFT_COMPARISONS(info)
WEFT_COMPARISONS(message)
WEFT_COMPARISONS(op)
WEFT_COMPARISONS(request)
WEFT_COMPARISONS(win)

WEFT_SIZEOF(ch, 1)
WEFT_SIZEOF(cx, 8)
WEFT_SIZEOF(d, 8)
WEFT_SIZEOF(i, 4)
WEFT_SIZEOF(i1, 1)
WEFT_SIZEOF(i2, 2)
WEFT_SIZEOF(i8, 8)
WEFT_SIZEOF(l, 4)
WEFT_SIZEOF(r, 4)
}
