// What MPICH's library exports beside the standard's functions: constants that are variables,
// conversions for Fortran, and the calls that MPI 3.0 removed but old binaries still make.
#include "mpich/arguments.hpp"

using weft::adapter::cast;

/// Defines PMPI_name with the body that follows, and MPI_name as its weak alias.
#define WEFT_CALL(result, name, parameters)                              \
  [[gnu::weak, gnu::alias("PMPI_" #name)]] result MPI_##name parameters; \
  result PMPI_##name parameters

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define WEFT_HANDLE_CONVERSIONS(stem, type)        \
  WEFT_CALL(MPI_Fint, stem##_c2f, (type handle)) { \
    return cast<int>(handle);                      \
  }                                                \
  WEFT_CALL(type, stem##_f2c, (MPI_Fint number)) { \
    return cast<type>(number);                     \
  }
// NOLINTEND(bugprone-macro-parentheses)

#define WEFT_STATUS_CONVERSION(name)                            \
  WEFT_CALL(int, Status_##name, (const void* from, void* to)) { \
    std::memcpy(to, from, sizeof(MPI_Status));                  \
    return MPI_SUCCESS;                                         \
  }

#pragma GCC visibility push(default)
extern "C" {

// They hold our own values, and so need no converting. Their names are macros in our header.
int* unweighted __asm__("MPI_UNWEIGHTED") = MPI_UNWEIGHTED;
int* weights_empty __asm__("MPI_WEIGHTS_EMPTY") = MPI_WEIGHTS_EMPTY;
MPI_T_pvar_handle all_handles __asm__("MPI_T_PVAR_ALL_HANDLES") = MPI_T_PVAR_ALL_HANDLES;

// The Fortran library sets the first two, if it is loaded.
MPI_Fint* MPI_F_STATUS_IGNORE = nullptr;
MPI_Fint* MPI_F_STATUSES_IGNORE = nullptr;
MPI_Status* MPI_F08_STATUS_IGNORE = nullptr;
MPI_Status* MPI_F08_STATUSES_IGNORE = nullptr;

int MPIR_Dup_fn(int /*owner*/, int /*keyval*/, void* /*state*/, void* value, void* copy,
                int* wanted) {
  *static_cast<void**>(copy) = value;
  *wanted = 1;
  return MPI_SUCCESS;
}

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

WEFT_STATUS_CONVERSION(c2f)
WEFT_STATUS_CONVERSION(f2c)
WEFT_STATUS_CONVERSION(c2f08)
WEFT_STATUS_CONVERSION(f082c)
WEFT_STATUS_CONVERSION(f2f08)
WEFT_STATUS_CONVERSION(f082f)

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
