// The external32 representation: big-endian values of sizes that the standard fixes.
#pragma once

#include "mpi/datatype/datatype.hpp"

namespace weft {

inline constexpr Count every_value = INT64_MAX;

/// `external` has room for all of the buffer. A value that does not fit its external size gives
/// MPI_ERR_CONVERSION.
void write_external32(const Buffer& from, std::byte* external);
/// Reads at most `values` basic elements.
void read_external32(const std::byte* external, const Buffer& to, Count values = every_value);

}  // namespace weft
