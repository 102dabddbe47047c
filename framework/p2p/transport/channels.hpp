// All the channels of this process, and what holds for them together.
#pragma once

#include <weft/btl.h>

#include <map>
#include <set>
#include <span>
#include <string>
#include <unordered_set>
#include <vector>

#include "observe/traffic.hpp"
#include "support/immortal.hpp"

namespace weft {

class Channel;
class Peer;
struct Transport;

enum class MessagePhase {
  running,
  finalizing,  ///< We have yet to enter MPI_Finalize's last barrier, so no rank may end.
  stopped      ///< The channels are closed, and answers to what they sent mean nothing.
};

class Channels {
 public:
  /// These last as long as the process.
  std::vector<Channel*> in_job() const;
  /// Closes the channels that unfinished requests have kept open.
  void close_all();

  /// Null unless a channel's frames go by that endpoint.
  const Transport* transport_of(const weft_endpoint* endpoint) const;

  /// Since the start of the process.
  Traffic traffic_over(std::string_view btl) const;

  /// Of the open channels, how many have sent anything by that btl.
  int peers_over(std::string_view btl) const;
  /// Of those, how many stay on this node although the btl is one for networks.
  int detours_over(std::string_view btl) const;
  /// The btls that have carried any frame.
  std::set<std::string_view> carriers() const;

  MessagePhase phase = MessagePhase::running;
  /// The functions of losses.hpp, for the folders below it.
  void (*note_failed_connection)(Peer& peer, std::string_view reason) = nullptr;
  void (*review_requests)() = nullptr;

 private:
  friend class Channel;

  /// Room for a payload while it is put together, where the btl offers none of its own.
  std::span<std::byte> stage(std::size_t size);

  std::span<std::byte> reservation_;
  std::vector<std::byte> staging_;
  std::unordered_set<Channel*> live_;
  /// Of the channels that have closed.
  std::map<std::string, Traffic, std::less<>> past_traffic_by_btl_;
};

inline Immortal<Channels> channels;

}  // namespace weft
