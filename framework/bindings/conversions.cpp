// What C has for working with Fortran, beyond the standard ABI. A Fortran handle is the C handle's
// number, and a status is laid out alike in both. This is compiled into the library of each ABI.
#define WEFT_NO_CONVERSION_MACROS
#include <mpi.h>

#include <cstring>

#include "adapter/exported.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define WEFT_HANDLE_CONVERSIONS(stem, type)        \
  WEFT_CALL(MPI_Fint, stem##_c2f, (type handle)) { \
    return PMPI_##stem##_toint(handle);            \
  }                                                \
  WEFT_CALL(type, stem##_f2c, (MPI_Fint number)) { \
    return PMPI_##stem##_fromint(number);          \
  }

#define WEFT_STATUS_CONVERSION(name, From, To)                \
  WEFT_CALL(int, Status_##name, (const From* from, To* to)) { \
    return copy_status(from, to);                             \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace {

/// What the variables below point at, until the Fortran library is loaded and sets them.
MPI_Status no_status;
MPI_Status no_statuses;

bool is_status(const void* status) {
  return status != nullptr && status != MPI_STATUS_IGNORE;
}

int copy_status(const void* from, void* to) {
  if (!is_status(from) || !is_status(to)) {
    return MPI_ERR_ARG;
  }
  std::memmove(to, from, sizeof(MPI_Status));
  return MPI_SUCCESS;
}

}  // namespace

extern "C" {

[[gnu::visibility("default")]] MPI_Fint* MPI_F_STATUS_IGNORE = &no_status.MPI_SOURCE;
[[gnu::visibility("default")]] MPI_Fint* MPI_F_STATUSES_IGNORE = &no_statuses.MPI_SOURCE;
[[gnu::visibility("default")]] MPI_F08_status* MPI_F08_STATUS_IGNORE = &no_status;
[[gnu::visibility("default")]] MPI_F08_status* MPI_F08_STATUSES_IGNORE = &no_statuses;

WEFT_HANDLE_CONVERSIONS(Comm, MPI_Comm)
WEFT_HANDLE_CONVERSIONS(Errhandler, MPI_Errhandler)
WEFT_HANDLE_CONVERSIONS(File, MPI_File)
WEFT_HANDLE_CONVERSIONS(Group, MPI_Group)
WEFT_HANDLE_CONVERSIONS(Info, MPI_Info)
WEFT_HANDLE_CONVERSIONS(Message, MPI_Message)
WEFT_HANDLE_CONVERSIONS(Op, MPI_Op)
WEFT_HANDLE_CONVERSIONS(Request, MPI_Request)
WEFT_HANDLE_CONVERSIONS(Session, MPI_Session)
WEFT_HANDLE_CONVERSIONS(Type, MPI_Datatype)
WEFT_HANDLE_CONVERSIONS(Win, MPI_Win)

WEFT_STATUS_CONVERSION(c2f, MPI_Status, MPI_Fint)
WEFT_STATUS_CONVERSION(f2c, MPI_Fint, MPI_Status)
WEFT_STATUS_CONVERSION(c2f08, MPI_Status, MPI_F08_status)
WEFT_STATUS_CONVERSION(f082c, MPI_F08_status, MPI_Status)
WEFT_STATUS_CONVERSION(f2f08, MPI_Fint, MPI_F08_status)
WEFT_STATUS_CONVERSION(f082f, MPI_F08_status, MPI_Fint)
}
