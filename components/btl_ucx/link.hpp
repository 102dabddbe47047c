// The way to one peer: the search for it, UCX's endpoint along it, and words for its failure.
#pragma once

#include <weft/services/peers.h>

#include <memory>

#include "network/search.hpp"
#include "setup/library.hpp"

namespace weft::ucx {

class Link {
 public:
  /// UCX calls `on_failure` for the endpoint that this makes.
  Link(weft_process_name peer, ucp_err_handler_t on_failure)
      : peer_(peer), on_failure_(on_failure) {}

  /// Starts the search, unless it is under way. `address` is the peer's, as a btl.
  void begin(weft_run address);
  bool is_searching() const { return search_ != nullptr; }
  /// Carries the search on, and returns UCX's endpoint once there is one. Send `greeting` first.
  ucp_ep_h advance();
  /// Whether the search has ended without one.
  bool leads_nowhere() const { return !dead_ends_.empty(); }
  /// The payload of our hello.
  std::vector<std::byte> greeting() const;

  /// Throws if a hello was meant for another process.
  static void check_recipient(weft_run greeting);
  /// An endpoint back along the path of the peer's hello. Null if UCX will not go that way, and
  /// then a search has begun. Two that dial at once may instead each keep a path of its own.
  ucp_ep_h answer(weft_run greeting);

  /// Comes when UCX's endpoint is closed.
  void end();
  /// For a message that has named the peer. `status` is UCX's.
  std::string describe_failure(ucs_status_t status, bool was_connected) const;

 private:
  /// Null, with `status` set, if UCX refuses.
  ucp_ep_h open(const Card& card, Path path, ucs_status_t& status);
  void search_for(Card card);
  std::string ends() const;

  weft_process_name peer_;
  ucp_err_handler_t on_failure_;
  std::unique_ptr<Search> search_;
  std::string dead_ends_;
  std::string host_name_;
  Path path_;
  SocketAddress far_;  ///< Of a path by TCP.
};

}  // namespace weft::ucx
