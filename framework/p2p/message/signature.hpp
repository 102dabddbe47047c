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
  /// Tells a message from the sender's others, or is 0 if nobody asks whether it is received.
  std::uint64_t number = 0;
  /// Whether the sender waits to hear that it has been received, or that it never will be.
  bool wants_answer = false;
};

class Message;
using MessageHook = void (*)(const Message& message);
/// Is shown each message with a signature that arrives before its receive.
inline constinit MessageHook on_early_message = nullptr;

}  // namespace weft
