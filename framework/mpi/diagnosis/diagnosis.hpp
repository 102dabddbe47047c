// Finding out what is wrong with a program: the checks of `mpi_check`.
// Callers ask `checking()` before any function here that starts with "check".
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "p2p/matching/matching.hpp"
#include "p2p/message/request.hpp"
#include "p2p/message/settings.hpp"
#include "p2p/message/signature.hpp"

namespace weft {

/// From the start of a request until the program ends it, a send's buffer may not change, and a
/// receive's may not be another's.
void check_start(const Request& request);
void check_end(const Request& request);
/// Ends the job if a send buffer has changed so far.
void check_unchanged(const Request& request);
/// For MPI_Request_free, in place of `check_end`. It may complete the request.
void check_free(Request& request);

/// The buffers of an operation that is no single send or receive.
struct Claim {
  std::vector<Buffer> sent;
  std::vector<Buffer> received;
  /// "MPI_Ibcast on MPI_COMM_WORLD".
  std::string operation;
};
/// As `check_start`.
void check_claim(const Request& request, const Claim& claim);
/// For a blocking call: what it receives into may not be a pending request's.
void check_claim(const Claim& claim);
/// Has `check_end` run this for the ComponentRequest with that completion.
void check_at_end(const weft_completion& completion, std::function<void()> check);

std::size_t checksum_of(const Buffer& buffer);

Signature signature_of(const Buffer& buffer);
/// Ends the job unless the message, which has a signature, suits the buffer.
void check_message(const Message& message, const Buffer& buffer);

/// Packed bytes that remember the signature of the buffer that they came from.
struct SignedBytes : Layout {
  explicit SignedBytes(const Buffer& original);
  Signature signature;
};

}  // namespace weft
