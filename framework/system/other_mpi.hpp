// Finding a second MPI library in this process. All define the same names, so code that was built
// for one calls another, with handles and constants that mean something else there.
//
// Nothing here takes a lock that the dynamic loader holds while it runs a library's constructor.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace weft {

/// A message that names the other library and what was built for it. One of Weft's adapters is no
/// such library, unless it meets another of Weft's ABIs.
std::optional<std::string> find_other_mpi();

/// For --explain: a line for each of Weft's ABIs that is in use, with its user and its library.
std::vector<std::string> describe_abis();

/// The name of Open MPI's object at an address. Where a handle is an int, only 32 bits arrive.
std::optional<std::string> open_mpi_object_at(std::uintptr_t address);

/// Changes whenever a library is loaded.
unsigned long long count_of_loads();

}  // namespace weft
