// The external32 representation: big-endian values of sizes that the standard fixes.
#pragma once

#include "mpi/datatype/datatype.hpp"

namespace weft {

/// Some of a buffer's basic elements. By default, all of them.
struct Values {
  Count first = 0;
  Count count = INT64_MAX;
};

/// `external` has room for the values. One that does not fit its external size gives
/// MPI_ERR_CONVERSION.
void write_external32(const Buffer& from, std::byte* external, Values values = {});
void read_external32(const std::byte* external, const Buffer& to, Values values = {});

}  // namespace weft
