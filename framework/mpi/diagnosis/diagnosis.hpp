// Finding out what is wrong with a program: reports on long waits, and the checks of `mpi_check`.
// Callers ask `checking()` before any function here that starts with "check".
#pragma once

#include <string>

#include "p2p/message/request.hpp"
#include "p2p/message/signature.hpp"

namespace weft {

void start_diagnosis();

/// From the start of a request until the program ends it, a send's buffer may not change, and a
/// receive's may not be another's.
void check_start(const Request& request);
void check_end(const Request& request);

/// Packed bytes that remember the signature of the buffer that they came from.
struct SignedBytes : Layout {
  explicit SignedBytes(const Buffer& original);
  Signature signature;
};

}  // namespace weft
