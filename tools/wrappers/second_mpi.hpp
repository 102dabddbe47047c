// Finds out whether a program that was just linked will load another MPI library.
#pragma once

#include <optional>
#include <string>

namespace weft {

/// The name of such a library, be it needed by the file itself or by one of its libraries. Gives
/// none if the dynamic loader cannot tell.
std::optional<std::string> second_mpi_of(const std::string& file);

}  // namespace weft
