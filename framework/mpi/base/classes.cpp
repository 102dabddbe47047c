// The names and meanings of the standard's error classes.
#include "mpi/base/classes.hpp"

#include <mpi-ext.h>

namespace weft {
namespace {

#define WEFT_CLASS(name, meaning) \
  { name, #name, meaning }

constexpr ErrorClass standard_classes[] = {
    WEFT_CLASS(MPI_SUCCESS, "no error"),
    WEFT_CLASS(MPI_ERR_BUFFER, "invalid buffer"),
    WEFT_CLASS(MPI_ERR_COUNT, "invalid count"),
    WEFT_CLASS(MPI_ERR_TYPE, "invalid datatype"),
    WEFT_CLASS(MPI_ERR_TAG, "invalid tag"),
    WEFT_CLASS(MPI_ERR_COMM, "invalid communicator"),
    WEFT_CLASS(MPI_ERR_RANK, "invalid rank"),
    WEFT_CLASS(MPI_ERR_REQUEST, "invalid request or message"),
    WEFT_CLASS(MPI_ERR_ROOT, "invalid root"),
    WEFT_CLASS(MPI_ERR_GROUP, "invalid group"),
    WEFT_CLASS(MPI_ERR_OP, "invalid operation"),
    WEFT_CLASS(MPI_ERR_TOPOLOGY, "missing or wrong topology"),
    WEFT_CLASS(MPI_ERR_DIMS, "invalid dimensions"),
    WEFT_CLASS(MPI_ERR_ARG, "invalid argument"),
    WEFT_CLASS(MPI_ERR_UNKNOWN, "an error of unknown cause"),
    WEFT_CLASS(MPI_ERR_TRUNCATE, "the message was truncated: it is longer than the buffer"),
    WEFT_CLASS(MPI_ERR_OTHER, "an error that has no class of its own"),
    WEFT_CLASS(MPI_ERR_INTERN, "a fault inside Weft"),
    WEFT_CLASS(MPI_ERR_PENDING, "the request has neither completed nor failed"),
    WEFT_CLASS(MPI_ERR_IN_STATUS, "the errors are in the statuses"),
    WEFT_CLASS(MPI_ERR_ACCESS, "access to the file is denied"),
    WEFT_CLASS(MPI_ERR_AMODE, "invalid mode for opening a file"),
    WEFT_CLASS(MPI_ERR_ASSERT, "invalid assertion"),
    WEFT_CLASS(MPI_ERR_BAD_FILE, "invalid file name"),
    WEFT_CLASS(MPI_ERR_BASE, "invalid base address"),
    WEFT_CLASS(MPI_ERR_CONVERSION, "a data conversion function failed"),
    WEFT_CLASS(MPI_ERR_DISP, "invalid displacement"),
    WEFT_CLASS(MPI_ERR_DUP_DATAREP, "the data representation is already registered"),
    WEFT_CLASS(MPI_ERR_FILE_EXISTS, "the file already exists"),
    WEFT_CLASS(MPI_ERR_FILE_IN_USE, "the file is open in some process"),
    WEFT_CLASS(MPI_ERR_FILE, "invalid file handle"),
    WEFT_CLASS(MPI_ERR_INFO_KEY, "invalid info key"),
    WEFT_CLASS(MPI_ERR_INFO_NOKEY, "the info key is not set"),
    WEFT_CLASS(MPI_ERR_INFO_VALUE, "invalid info value"),
    WEFT_CLASS(MPI_ERR_INFO, "invalid info object"),
    WEFT_CLASS(MPI_ERR_IO, "input or output failed"),
    WEFT_CLASS(MPI_ERR_KEYVAL, "invalid attribute key"),
    WEFT_CLASS(MPI_ERR_LOCKTYPE, "invalid lock type"),
    WEFT_CLASS(MPI_ERR_NAME, "the service name is not published"),
    WEFT_CLASS(MPI_ERR_NO_MEM, "out of memory"),
    WEFT_CLASS(MPI_ERR_NOT_SAME, "the ranks disagree about a collective call"),
    WEFT_CLASS(MPI_ERR_NO_SPACE, "the storage is full"),
    WEFT_CLASS(MPI_ERR_NO_SUCH_FILE, "the file does not exist"),
    WEFT_CLASS(MPI_ERR_PORT, "invalid port name"),
    WEFT_CLASS(MPI_ERR_QUOTA, "the storage quota is used up"),
    WEFT_CLASS(MPI_ERR_READ_ONLY, "the file may only be read"),
    WEFT_CLASS(MPI_ERR_RMA_ATTACH, "the memory cannot be attached"),
    WEFT_CLASS(MPI_ERR_RMA_CONFLICT, "accesses to a window conflict"),
    WEFT_CLASS(MPI_ERR_RMA_RANGE, "the access lies outside the window"),
    WEFT_CLASS(MPI_ERR_RMA_SHARED, "the memory cannot be shared"),
    WEFT_CLASS(MPI_ERR_RMA_SYNC, "the window is not in the right epoch"),
    WEFT_CLASS(MPI_ERR_SERVICE, "invalid service name"),
    WEFT_CLASS(MPI_ERR_SIZE, "invalid size"),
    WEFT_CLASS(MPI_ERR_SPAWN, "the processes could not be started"),
    WEFT_CLASS(MPI_ERR_UNSUPPORTED_DATAREP, "the data representation is not supported"),
    WEFT_CLASS(MPI_ERR_UNSUPPORTED_OPERATION, "not supported; see 'weft_info --unsupported'"),
    WEFT_CLASS(MPI_ERR_WIN, "invalid window"),
    WEFT_CLASS(MPI_ERR_RMA_FLAVOR, "the window is of the wrong flavor"),
    WEFT_CLASS(MPI_ERR_PROC_ABORTED, "a peer has aborted"),
    WEFT_CLASS(MPI_ERR_VALUE_TOO_LARGE, "the value does not fit its argument"),
    WEFT_CLASS(MPI_ERR_SESSION, "invalid session"),
    WEFT_CLASS(MPI_ERR_ERRHANDLER, "invalid error handler"),
    WEFT_CLASS(MPI_ERR_ABI, "the ABI's settings cannot be changed"),
    WEFT_CLASS(MPIX_ERR_PROC_FAILED, "a process that the operation involves has failed"),
    WEFT_CLASS(MPIX_ERR_PROC_FAILED_PENDING,
               "a process that could have matched the receive has failed; it is still pending"),
    WEFT_CLASS(MPIX_ERR_REVOKED, "the communicator has been revoked"),
    WEFT_CLASS(MPI_T_ERR_CANNOT_INIT, "the tool interface cannot be started now"),
    WEFT_CLASS(MPI_T_ERR_NOT_ACCESSIBLE, "that part of the tool interface is out of reach now"),
    WEFT_CLASS(MPI_T_ERR_NOT_INITIALIZED, "the tool interface is not started"),
    WEFT_CLASS(MPI_T_ERR_NOT_SUPPORTED, "the tool interface does not offer that"),
    WEFT_CLASS(MPI_T_ERR_MEMORY, "the tool interface is out of memory"),
    WEFT_CLASS(MPI_T_ERR_INVALID, "invalid use of the tool interface"),
    WEFT_CLASS(MPI_T_ERR_INVALID_INDEX, "invalid index"),
    WEFT_CLASS(MPI_T_ERR_INVALID_ITEM, "invalid item of an enumeration"),
    WEFT_CLASS(MPI_T_ERR_INVALID_SESSION, "invalid performance session"),
    WEFT_CLASS(MPI_T_ERR_INVALID_HANDLE, "invalid tool handle"),
    WEFT_CLASS(MPI_T_ERR_INVALID_NAME, "no variable or category has that name"),
    WEFT_CLASS(MPI_T_ERR_OUT_OF_HANDLES, "no tool handle is left"),
    WEFT_CLASS(MPI_T_ERR_OUT_OF_SESSIONS, "no performance session is left"),
    WEFT_CLASS(MPI_T_ERR_CVAR_SET_NOT_NOW, "the control variable cannot be set now"),
    WEFT_CLASS(MPI_T_ERR_CVAR_SET_NEVER, "the control variable can no longer be set"),
    WEFT_CLASS(MPI_T_ERR_PVAR_NO_WRITE, "the performance variable cannot be written or reset"),
    WEFT_CLASS(MPI_T_ERR_PVAR_NO_STARTSTOP,
               "the performance variable cannot be started or stopped"),
    WEFT_CLASS(MPI_T_ERR_PVAR_NO_ATOMIC,
               "the performance variable cannot be read and reset at once"),
    WEFT_CLASS(MPI_ERR_LASTCODE, "the last of the standard's error codes"),
};

#undef WEFT_CLASS

}  // namespace

const ErrorClass* standard_class(int value) {
  for (const ErrorClass& row : standard_classes) {
    if (row.value == value) {
      return &row;
    }
  }
  return nullptr;
}

}  // namespace weft
