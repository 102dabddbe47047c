// Reading and writing, in every form. The forms differ in where they start and who takes part.
#pragma once

#include "mpi/file/file.hpp"

namespace weft {

enum class Direction { read, write };
enum class Company { alone, collective };

/// Where an access starts.
struct Start {
  enum class Kind { given, own_pointer, shared_pointer, rank_order } kind;
  Count offset = 0;  ///< In etypes, if it is given.
};

/// Returns the bytes of `memory` that were moved, which are fewer only at the end of the file.
Count access(File& file, Direction direction, Company company, Start start, const Buffer& memory);

}  // namespace weft
