// With `mpi_check`, each of the program's messages follows a frame that says what its items are.
#pragma once

#include <array>
#include <memory>

#include "data/layout.hpp"
#include "p2p/message/envelope.hpp"

namespace weft {

class Peer;

/// The start of a type signature: stretches of one predefined type each. Unused ones are empty.
struct Signature {
  struct Stretch {
    Count type_id;
    Count length;
  };
  std::array<Stretch, 48> stretches{};
};

/// The layer that knows datatypes provides these.
struct SignatureCheck {
  Signature (*of)(const Buffer& buffer);
  /// Ends the job unless the message suits the buffer.
  void (*compare)(const Signature& sent, Peer& sender, Envelope envelope, const Buffer& buffer);
};

/// Null unless `mpi_check` is on.
inline constinit const SignatureCheck* signature_check = nullptr;

inline bool checking() {
  return signature_check != nullptr;
}

}  // namespace weft
