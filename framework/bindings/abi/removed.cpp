// The calls that MPI 3.0 removed, which other libraries export and old binaries still make.
#include <mpi.h>

#include "adapter/exported.hpp"

extern "C" {

WEFT_CALL(int, Address, (void* location, MPI_Aint* address)) {
  return PMPI_Get_address(location, address);
}

WEFT_CALL(int, Errhandler_create,
          (MPI_Comm_errhandler_function * function, MPI_Errhandler* handler)) {
  return PMPI_Comm_create_errhandler(function, handler);
}

WEFT_CALL(int, Errhandler_get, (MPI_Comm comm, MPI_Errhandler* handler)) {
  return PMPI_Comm_get_errhandler(comm, handler);
}

WEFT_CALL(int, Errhandler_set, (MPI_Comm comm, MPI_Errhandler handler)) {
  return PMPI_Comm_set_errhandler(comm, handler);
}

WEFT_CALL(int, Type_hvector,
          (int count, int length, MPI_Aint stride, MPI_Datatype old, MPI_Datatype* made)) {
  return PMPI_Type_create_hvector(count, length, stride, old, made);
}

WEFT_CALL(int, Type_hindexed,
          (int count, int* lengths, MPI_Aint* places, MPI_Datatype old, MPI_Datatype* made)) {
  return PMPI_Type_create_hindexed(count, lengths, places, old, made);
}

WEFT_CALL(int, Type_struct,
          (int count, int* lengths, MPI_Aint* places, MPI_Datatype* types, MPI_Datatype* made)) {
  return PMPI_Type_create_struct(count, lengths, places, types, made);
}

WEFT_CALL(int, Type_extent, (MPI_Datatype type, MPI_Aint* extent)) {
  MPI_Aint lower = 0;
  return PMPI_Type_get_extent(type, &lower, extent);
}

WEFT_CALL(int, Type_lb, (MPI_Datatype type, MPI_Aint* lower)) {
  MPI_Aint extent = 0;
  return PMPI_Type_get_extent(type, lower, &extent);
}

WEFT_CALL(int, Type_ub, (MPI_Datatype type, MPI_Aint* upper)) {
  MPI_Aint extent = 0;
  const int code = PMPI_Type_get_extent(type, upper, &extent);
  if (code == MPI_SUCCESS) {
    *upper += extent;
  }
  return code;
}
}
