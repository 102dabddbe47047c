// The btls that this process has open, and the choice of one for each peer.
#pragma once

#include <weft/btl.h>

#include <memory>
#include <span>
#include <string>

#include "runtime/peers/peer.hpp"

namespace weft {

/// An open btl. It is its own progress hook.
struct Transport : weft_progress_hook {
  weft_btl btl{};
  std::string name;
  int priority = 0;
};

/// A connection, and the transport that made it.
struct Route : weft_connection {
  const Transport* transport;
};

/// The btl whose turn it is to deliver frames.
inline constinit const Transport* polled_transport = nullptr;

/// Opens the btls that this job needs, gives `Peer::self()` its record, and exchanges the records.
void open_transports();
/// Opens the network btls too, for peers outside the job. Our record then has their addresses.
void open_network_transports();
/// Takes the btls out of the progress engine. They are closed with the other components.
void retire_transports();

const Record& own_record();
std::span<const std::unique_ptr<Transport>> open_btls();

/// Both ends of a pair try the same btls in the same order. If none serves, the error names both
/// processes and says why.
Route connect_to(Peer& peer);
/// A route by the btl of that name, to this process too. It has no transport if there is none.
Route connect_by(std::string_view btl, Peer& peer);

}  // namespace weft
