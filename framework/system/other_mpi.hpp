// Finding a second MPI library in this process. All define the same names, so code that was built
// for one calls another, with handles and constants that mean something else there.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace weft {

inline constexpr std::string_view weft_library = "libmpi_abi.so.1";

/// A message that names the other library and what was built for it. Weft's adapter for MPICH's ABI
/// is no such library, unless it and Weft's own ABI hide each other's names.
/// Takes no lock that the dynamic loader holds while it runs a library's constructor.
std::optional<std::string> find_other_mpi();

/// Changes whenever a library is loaded.
unsigned long long count_of_loads();

}  // namespace weft
