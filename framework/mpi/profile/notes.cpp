// From communicators, ranks and requests to the ledger's peers and parties.
#include "mpi/profile/notes.hpp"

#include <vector>
#include <weft/plugin.hpp>

#include "mpi/base/requests.hpp"
#include "mpi/communicator/communicator.hpp"
#include "p2p/waiting/blame.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/profile/recorder.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

/// What a request's first call has left to its later ones.
struct RequestNote {
  MPI_Request handle = nullptr;
  RequestTraits traits{};
  /// Of the call that has started it last.
  std::optional<std::uint32_t> place{};
  std::int64_t bytes = 0;
  std::optional<Shipment> shipment{};
  Dependence dependence{};
};

/// By the index in a handle, so there are as many as there have been requests at one time.
constinit Immortal<std::vector<RequestNote>> request_notes;

std::size_t index_of(MPI_Request handle) {
  return reinterpret_cast<std::uintptr_t>(handle) % (1U << HandleSlots::index_bits);
}

RequestNote* note_on(MPI_Request handle) {
  const std::size_t index = index_of(handle);
  return index < request_notes->size() && (*request_notes)[index].handle == handle
             ? &(*request_notes)[index]
             : nullptr;
}

int rank_in_job(const Communicator& communicator, int rank) {
  if (rank < 0) {
    return Dependence::nobody;
  }
  const weft_process_name name = communicator.peer(rank).name();
  return in_own_job(name) ? static_cast<int>(name.rank) : Dependence::nobody;
}

std::uint64_t fingerprint_of(const Group& group) {
  std::uint64_t hash = 0;
  group.members().for_each([&](const ProcessRange& range, int /*start*/) {
    for (const std::uint64_t part : {range.job, range[0].rank, range[range.ranks.count - 1].rank,
                                     static_cast<std::uint64_t>(range.ranks.count)}) {
      hash = (hash ^ hash >> 29 ^ part) * 0x9e3779b97f4a7c15 + 1;
    }
  });
  return hash;
}

/// Communicators with the same members are one party, so making them without end takes no room.
const Dependence& party_of(const Communicator& communicator) {
  struct Known {
    Context context = 0;
    Dependence party{};
  };
  static constinit std::array<Known, 61> recent{};
  Known& known = recent[communicator.context() % recent.size()];
  if (known.context != communicator.context() || known.party.party_ranks == 0) {
    known = {communicator.context(),
             {.party_ranks = communicator.size(), .party = fingerprint_of(communicator.group())}};
    if (communicator.is_inter()) {
      known.party.party_ranks += communicator.peer_count();
      known.party.party += fingerprint_of(communicator.peer_group());
    }
  }
  return known.party;
}

std::int64_t bytes_in(const weft_buffer& block) {
  return block.type != nullptr ? block.count * static_cast<std::int64_t>(block.type->size) : 0;
}

std::int64_t bytes_in(const weft_coll_side& side, int blocks) {
  if (side.blocks == nullptr) {
    return blocks * bytes_in(side.buffer);
  }
  std::int64_t sum = 0;
  for (const weft_buffer& block : std::span(side.blocks, blocks)) {
    sum += bytes_in(block);
  }
  return sum;
}

/// What the rank gives; or what it gets, if it gives nothing by the nature of the call.
std::int64_t bytes_in(const Communicator& communicator, const weft_coll_call& call) {
  const int peers = communicator.peer_count();
  const bool gives = call.send.blocks != nullptr || call.send.buffer.type != nullptr;
  switch (call.kind) {
    case WEFT_COLL_GATHER:
    case WEFT_COLL_GATHERV:
      return gives ? bytes_in(call.send, 1) : bytes_in(call.receive, peers);
    case WEFT_COLL_SCATTER:
    case WEFT_COLL_SCATTERV:
    case WEFT_COLL_ALLTOALL:
    case WEFT_COLL_ALLTOALLV:
      return gives ? bytes_in(call.send, peers) : bytes_in(call.receive, 1);
    case WEFT_COLL_REDUCE_SCATTER:
      return bytes_in(call.send, communicator.size());
    case WEFT_COLL_NEIGHBORS: {
      std::int64_t sum = 0;
      for (const weft_coll_edge& edge : std::span(call.edges, call.edge_count)) {
        sum += edge.incoming == 0 ? bytes_in(edge.buffer) : 0;
      }
      return sum;
    }
    default:
      return bytes_in(gives ? call.send : call.receive, 1);
  }
}

/// A call that has waited depends on the last request that it waited for, and any other on the last
/// that it has ended.
bool decides(const Request& request) {
  const void* awaited = call_account().awaited;
  return awaited == nullptr || awaited == &request;
}

void note_source(const Request& receive) {
  if (receive.owner && decides(receive)) {
    note_peer(static_cast<const Communicator&>(*receive.owner), receive.outcome.source);
  }
}

}  // namespace

void note_bytes(std::int64_t bytes) {
  call_account().bytes += bytes;
}

void note_shipment(std::int64_t bytes, const Communicator& communicator, int rank) {
  if (rank != MPI_PROC_NULL) {
    CallAccount& account = call_account();
    account.bytes = bytes;
    account.shipment = {rank_in_job(communicator, rank), bytes};
    account.dependence->peer = account.shipment->to;
  }
}

void note_fetch(std::int64_t bytes, const Communicator& communicator, int rank) {
  note_shipment(bytes, communicator, rank);
  call_account().shipment.reset();
}

void note_received(const Request& request) {
  note_bytes(request.outcome.bytes);
  note_source(request);
}

void note_peer(const Communicator& communicator, int rank) {
  *call_account().dependence = {.peer = rank_in_job(communicator, rank)};
}

void note_party(const Communicator& communicator) {
  if (Dependence& dependence = *call_account().dependence; dependence.party_ranks == 0) {
    dependence = party_of(communicator);
  }
}

void note_collective_bytes(const Communicator& communicator, const weft_coll_call& call) {
  note_party(communicator);
  note_bytes(bytes_in(communicator, call));
}

void note_in_vain() {
  call_account().in_vain = true;
}

void note_in_vain(std::span<const MPI_Request> handles) {
  constexpr std::size_t most_looked_at = 16;
  note_in_vain();
  for (MPI_Request handle : handles.first(std::min(handles.size(), most_looked_at))) {
    if (const Request* request = request_handles.find(handle);
        request != nullptr && request->active()) {
      const RequestNote* note = note_on(handle);
      note != nullptr ? void(*call_account().dependence = note->dependence)
                      : note_awaited(*request);
      return;
    }
  }
}

void note_failure() {
  call_account().bytes = 0;
  call_account().shipment.reset();
}

void note_request(MPI_Request handle, RequestTraits traits) {
  const std::optional<std::uint32_t> place = traits.receives ? place_of_call() : std::nullopt;
  if (index_of(handle) >= request_notes->size()) {
    or_fatal([] { request_notes->resize(request_handles.capacity()); });
  }
  CallAccount& account = call_account();
  // It is the request's wait that depends on others.
  (*request_notes)[index_of(handle)] = {
      handle,        traits,           place,
      account.bytes, account.shipment, std::exchange(*account.dependence, {})};
  if (traits.persistent) {
    account.bytes = 0;
    account.shipment.reset();
  }
}

void note_started(std::span<const MPI_Request> handles) {
  const std::optional<std::uint32_t> place = place_of_call();
  for (MPI_Request handle : handles) {
    if (RequestNote* note = note_on(handle)) {
      note->place = place;
      note_bytes(note->bytes);
      if (note->shipment) {
        count_shipment(*note->shipment);
      }
    }
  }
}

void note_ended(MPI_Request handle, const Request& request) {
  RequestNote* note = note_on(handle);
  if (note == nullptr) {
    return;
  }
  if (decides(request)) {
    *call_account().dependence = note->dependence;
  }
  if (note->traits.receives && note->place) {
    credit_bytes(*note->place, request.outcome.bytes);
    note_source(request);
  }
  if (!note->traits.persistent) {
    note->handle = nullptr;
  }
}

}  // namespace weft
