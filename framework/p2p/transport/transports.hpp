// The btls that this process has open, and the choice of one for each peer.
#pragma once

#include <weft/btl.h>

#include <memory>
#include <span>
#include <string>

#include "mca/answers.hpp"
#include "runtime/peers/peer.hpp"

namespace weft {

/// What a btl has done apart from carrying frames.
struct TransportCounts {
  std::uint64_t puts = 0;
  std::uint64_t gets = 0;
  std::uint64_t atomics = 0;
  std::uint64_t registrations = 0;
  std::uint64_t reused_registrations = 0;
  std::uint64_t deregistrations = 0;
};

/// An open btl. It is its own progress hook.
struct Transport : weft_progress_hook {
  weft_btl btl{};
  const void* own_table = nullptr;  ///< Of which `btl` is a copy.
  std::string name;
  int priority = 0;
  mutable TransportCounts counts;
};

/// A connection, and the transport that made it.
struct Route : weft_connection {
  const Transport* transport;
  bool began_pending = false;
};

/// The btl whose turn it is to deliver frames.
inline constinit const Transport* polled_transport = nullptr;

/// The btl whose `connect` is running, or null.
const Transport* connecting_transport();

/// For the ticket or key that an entry has filled in.
inline void require_sound_ticket(const weft_ticket& ticket, const void* entry) {
  if (ticket.size > sizeof ticket.bytes) [[unlikely]] {
    fail_result(entry, "a ticket that is longer than WEFT_BTL_MAX_TICKET");
  }
}

/// Opens the btls that this job needs, gives `Peer::self()` its record, and exchanges the records.
void open_transports();
/// Opens the network btls too, for peers outside the job. Our record then has their addresses.
void open_network_transports();
/// Takes the btls out of the progress engine, and ends their registrations. They are closed with
/// the other components.
void retire_transports();

const Record& own_record();
std::span<const std::unique_ptr<Transport>> open_btls();
/// All zero if that btl has never been open.
TransportCounts counts_of_btl(std::string_view name);

/// Both ends of a pair try the same btls in the same order. If none serves, the error names both
/// processes and says why.
Route connect_to(Peer& peer);
/// A route by the btl of that name, to this process too. It has no transport if there is none.
Route connect_by(std::string_view btl, Peer& peer);

}  // namespace weft
