// With `mpi_check`, each of the program's messages follows a frame that says what its items are.
#pragma once

#include <array>

#include "data/layout.hpp"

namespace weft {

/// The start of a type signature: stretches of one predefined type each. Unused ones are empty.
struct Signature {
  struct Stretch {
    Count type_id;
    Count length;
  };
  std::array<Stretch, 48> stretches{};
};

}  // namespace weft
