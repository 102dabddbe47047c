// News of other processes' ends. It is acted on during progress. A rank that outlives deaths looks
// at one flag in each turn; any other has no hook until it asks about a process.
#pragma once

#include <cstdint>
#include <string_view>

#include "runtime/peers/peer.hpp"
#include "system/waiting.hpp"

namespace weft {

/// What the message layer does with the news.
struct NewsReaders {
  void (*note_death)(Peer& peer, std::string_view how);
  void (*note_end)(Peer& peer);
  /// `accusation_is_open` has become false.
  void (*review)();
};

/// Comes after `start_progress`.
void start_news(NewsReaders readers);
/// After the library has rested, and so has not been listening.
void resume_news();

/// Sees to it that `note_end` is called once that process has finalized and exited. Asking costs a
/// message, which goes only after `delay`. Nothing comes of it for a job under another launcher.
void watch_for_end(Peer& peer, Nanoseconds delay = 0);

/// This process takes the peer for failed without the warden's word. The warden kills it unless it
/// dies by itself or has finalized, so that it is dead for everybody.
void denounce(const Peer& peer, std::string_view reason);
/// Whether the warden has yet to answer that, and may be killing this process instead. Nothing may
/// be agreed on meanwhile. A warden that stays silent is waited for only a few seconds.
bool accusation_is_open();

/// What a deadlock verdict must know.
struct NewsStock {
  bool is_due = false;  ///< Some has come, or is sure to, that has not been acted on.
  bool awaits_end_in_other_job = false;
  std::uint64_t deaths_heard = 0;
};
NewsStock take_stock_of_news();

}  // namespace weft
