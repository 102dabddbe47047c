// The calls that MPI 3.0 removed, which old programs still make. Their addresses are default
// integers, so only the difference of two is of use.
#include <vector>

#include "fortran/arguments.hpp"

using namespace weft::fortran;

namespace {

std::vector<MPI_Aint> widened(const int* numbers, int count) {
  return {numbers, numbers + std::max(count, 0)};
}

struct Bounds {
  Bounds(int type, int* ierror) {
    *ierror = MPI_Type_get_extent(handle_of<MPI_Datatype>(type), &lower, &extent);
  }
  MPI_Aint lower = 0;
  MPI_Aint extent = 0;
};

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void mpi_address_(void* location, int* address, int* ierror) {
  MPI_Aint whole = 0;
  *ierror = MPI_Get_address(buffer_in(location), &whole);
  *address = static_cast<int>(whole);
}

void mpi_type_hvector_(int* count, int* length, int* stride, int* old, int* made, int* ierror) {
  *ierror = MPI_Type_create_hvector(*count, *length, *stride, handle_of<MPI_Datatype>(*old),
                                    HandleInout<MPI_Datatype>(made));
}

void mpi_type_hindexed_(int* count, int* lengths, int* places, int* old, int* made, int* ierror) {
  *ierror =
      MPI_Type_create_hindexed(*count, lengths, widened(places, *count).data(),
                               handle_of<MPI_Datatype>(*old), HandleInout<MPI_Datatype>(made));
}

void mpi_type_struct_(int* count, int* lengths, int* places, int* types, int* made, int* ierror) {
  *ierror = MPI_Type_create_struct(*count, lengths, widened(places, *count).data(),
                                   handles<MPI_Datatype, false>(types, *count),
                                   HandleInout<MPI_Datatype>(made));
}

void mpi_type_extent_(int* type, int* extent, int* ierror) {
  *extent = static_cast<int>(Bounds(*type, ierror).extent);
}

void mpi_type_lb_(int* type, int* lower, int* ierror) {
  *lower = static_cast<int>(Bounds(*type, ierror).lower);
}

void mpi_type_ub_(int* type, int* upper, int* ierror) {
  const Bounds bounds(*type, ierror);
  *upper = static_cast<int>(bounds.lower + bounds.extent);
}
}
#pragma GCC visibility pop
