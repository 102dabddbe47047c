// The relay stands between the core and every component in a rank of weft_selftest. The library
// knows nothing of it. It also lets a check act as a component would, or as the core would.
#pragma once

#include <weft/btl.h>
#include <weft/coll.h>
#include <weft/component.h>
#include <weft/io.h>

#include <functional>
#include <span>
#include <vector>

#include "relay/call.hpp"

namespace weft::selftest {

/// From now on, each component that the library loads is relayed if the ledger has a page for it.
void start_relay(Ledger& ledger);

/// The component under test as the core has it, or null if that has not loaded it.
const weft_component* subject_component();
/// The same for every component whose `open` has succeeded in this process.
std::vector<const weft_component*> open_components();

/// Runs inside the library, where it may call any service.
using Probe = std::function<void(weft_communicator*, const weft_coll_call&)>;
/// The probe runs at the start of this rank's next blocking collective.
void probe_next_collective(Probe probe);

/// Runs at the start of the `open` of each io that is offered the next file, and gets its table.
using OpeningProbe = std::function<void(const weft_io&, weft_communicator*)>;
void probe_next_open(OpeningProbe probe);

struct Frame {
  weft_peer* from;
  std::uint32_t kind;
  weft_frame_header header;
  std::span<const unsigned char> payload;
};

/// The endpoint that a btl last made for a peer, or null.
weft_endpoint* endpoint_for(const weft_peer* peer);

/// Whether its `connect` has answered WEFT_PENDING, and has yet to end.
bool is_connecting(weft_endpoint* endpoint);

/// Until `receiver` is null again, frames go to it, and the core hears of no connection.
void divert_frames(std::function<void(const Frame&)> receiver);

}  // namespace weft::selftest
