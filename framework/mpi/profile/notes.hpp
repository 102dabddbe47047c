// What calls tell the profile: their bytes, and on whom they depend. Callers ask `profiling` first.
#pragma once

#include <mpi.h>
#include <weft/coll.h>

#include <cstdint>
#include <span>

#include "runtime/progress/gate.hpp"

namespace weft {

class Communicator;
class Request;

/// The counts may have yet to be checked.
inline std::int64_t bytes_of(std::uint64_t parts, std::uint64_t count, std::uint64_t size) {
  return static_cast<std::int64_t>(parts * count * size % (std::uint64_t{1} << 63U));
}

void note_bytes(std::int64_t bytes);
/// A message, a put or an accumulate. Here and below, a rank may be MPI_PROC_NULL.
void note_shipment(std::int64_t bytes, const Communicator& communicator, int rank);
/// The same with no flow: for a get.
void note_fetch(std::int64_t bytes, const Communicator& communicator, int rank);
/// The call's own receive has ended.
void note_received(const Request& request);
/// `rank` may be MPI_ANY_SOURCE.
void note_peer(const Communicator& communicator, int rank);
/// The call needs all the members. Of several within a call, the first counts.
void note_party(const Communicator& communicator);
void note_collective_bytes(const Communicator& communicator, const weft_coll_call& call);
/// The call is a test or a probe that has found nothing.
void note_in_vain();
/// The same, for a test of these requests.
void note_in_vain(std::span<const MPI_Request> handles);
/// The call has failed, and counts with no bytes.
void note_failure();

struct RequestTraits {
  /// Its bytes are counted when it ends, for the call that has started it.
  bool receives = false;
  /// What its call has noted is counted at each start.
  bool persistent = false;
};

/// The last thing that a call which makes a request does.
void note_request(MPI_Request handle, RequestTraits traits);
void note_started(std::span<const MPI_Request> handles);
/// A wait or a test has found it complete, and is about to end it.
void note_ended(MPI_Request handle, const Request& request);

}  // namespace weft
