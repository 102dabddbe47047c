// Finding out what is wrong with a program: the checks of `mpi_check`.
// Callers ask `checking()` before any function here that starts with "check".
#pragma once

#include <string>

#include "p2p/matching/matching.hpp"
#include "p2p/message/request.hpp"
#include "p2p/message/settings.hpp"
#include "p2p/message/signature.hpp"

namespace weft {

/// From the start of a request until the program ends it, a send's buffer may not change, and a
/// receive's may not be another's.
void check_start(const Request& request);
void check_end(const Request& request);

Signature signature_of(const Buffer& buffer);
/// Ends the job unless the message, which has a signature, suits the buffer.
void check_message(const Message& message, const Buffer& buffer);

/// Packed bytes that remember the signature of the buffer that they came from.
struct SignedBytes : Layout {
  explicit SignedBytes(const Buffer& original);
  Signature signature;
};

}  // namespace weft
