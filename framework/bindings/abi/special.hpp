// What some calls need beyond converting each argument by its kind. generator/abi.py says which.
#pragma once

#include <optional>

#include "abi/arguments.hpp"

namespace weft::abi {

/// Some results hold constants although their types do not say so.
void convert_attribute(int keyval, void* value, const int* found);
void convert_contents(MPI_Datatype type, int* integers);
void convert_detached(void* buffer_address);

/// Our code for theirs. For a bare class, it is that of this thread's latest error of that class.
int with_latest_reason(int code);

/// The whole of an extension that Weft lacks.
int refuse(const char* call, MPI_Comm comm);

// These give nothing if the arguments have their like in our ABI, and otherwise do the whole call.

/// For MPI_LB and MPI_UB, which MPI 3.0 removed.
std::optional<int> create_struct_with_bounds(int count, const int* lengths, const MPI_Aint* places,
                                             const MPI_Datatype* types, MPI_Datatype* made);
/// For the ways to split that only the other library has. Its extras.cpp defines this.
std::optional<int> split_by_own_type(MPI_Comm comm, int split_type, int key, MPI_Info info,
                                     MPI_Comm* made);

}  // namespace weft::abi
