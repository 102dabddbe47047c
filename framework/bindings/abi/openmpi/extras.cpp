// What Open MPI's library has that no table can say: predefined callbacks that are real functions,
// and its own ways to split a communicator.
#include "abi/special.hpp"

/// Defines the three callbacks for the attributes of one kind of object.
#define WEFT_CALLBACKS(stem, Owner)                                                    \
  int OMPI_C_##stem##NULL_DELETE_FN(Owner, int, void*, void*) {                        \
    return MPI_SUCCESS;                                                                \
  }                                                                                    \
  int OMPI_C_##stem##NULL_COPY_FN(Owner, int, void*, void*, void*, int* wanted) {      \
    *wanted = 0;                                                                       \
    return MPI_SUCCESS;                                                                \
  }                                                                                    \
  int OMPI_C_##stem##DUP_FN(Owner, int, void*, void* value, void* copy, int* wanted) { \
    *static_cast<void**>(copy) = value;                                                \
    *wanted = 1;                                                                       \
    return MPI_SUCCESS;                                                                \
  }

#pragma GCC visibility push(default)
extern "C" {
WEFT_CALLBACKS(MPI_, MPI_Comm)
WEFT_CALLBACKS(MPI_COMM_, MPI_Comm)
WEFT_CALLBACKS(MPI_TYPE_, MPI_Datatype)
WEFT_CALLBACKS(MPI_WIN_, MPI_Win)
}
#pragma GCC visibility pop

namespace weft::abi {

std::optional<int> split_by_own_type(MPI_Comm comm, int split_type, int key, MPI_Info info,
                                     MPI_Comm* made) {
  // OMPI_COMM_TYPE_HWTHREAD is 1. The last two are BOARD and HOST; CU and CLUSTER follow them.
  static constexpr std::array resources{"PU",      "Core",     "L1Cache", "L2Cache", "L3Cache",
                                        "Package", "NUMANode", "Machine", "Machine"};
  if (split_type < 1 || split_type > std::ssize(resources)) {
    return std::nullopt;
  }
  MPI_Info hints = MPI_INFO_NULL;
  int code = info != MPI_INFO_NULL ? PMPI_Info_dup(info, &hints) : PMPI_Info_create(&hints);
  if (code == MPI_SUCCESS) {
    PMPI_Info_set(hints, "mpi_hw_resource_type", resources.at(split_type - 1));
    code = PMPI_Comm_split_type(comm, MPI_COMM_TYPE_HW_GUIDED, key, hints, made);
    PMPI_Info_free(&hints);
  }
  // A rank that is bound to no one such part gets a communicator of its own there, not a null one.
  return code == MPI_SUCCESS && *made == MPI_COMM_NULL ? PMPI_Comm_dup(MPI_COMM_SELF, made) : code;
}

}  // namespace weft::abi
