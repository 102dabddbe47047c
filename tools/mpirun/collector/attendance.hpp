// A collector's ranks: which have come, what they have announced, and which have gone. It is not
// their parent, so it knows each by a socket and, where the system has them, a pidfd.
#pragma once

#include <poll.h>

#include <deque>
#include <functional>
#include <weft/descriptor.hpp>

#include "runtime/collector/protocol.hpp"
#include "runtime/launcher/fates.hpp"

namespace weft::mpirun {

struct Attendee {
  enum class Presence : std::uint8_t { awaited, present, gone };

  int rank = 0;
  Presence presence = Presence::awaited;
  /// In our PID namespace, or 0.
  pid_t pid = 0;
  Descriptor socket{};
  /// It shows the rank's end even while a fork of the rank keeps the socket.
  Descriptor process{};
  bool is_leaving = false;
  /// The other ranks have been told so, though it may still be writing its core.
  bool is_dead = false;
  /// On which it hears of fates, and those that it has had no room for.
  Descriptor fate_line{};
  std::deque<Fate> untold{};
  /// How many of its announcements have yet to be answered.
  int unanswered = 0;

  /// One that is leaving has run its exit handlers, and so is done with MPI for good.
  bool may_use_mpi() const { return presence == Presence::present && !is_leaving && !is_dead; }
  /// Does not wait.
  void answer(std::span<const std::byte> packet) const;
  void let_go();
  /// Sends as much of `untold` as there is room for.
  void tell();
  void kill() const;
  /// For one that has gone. It is known only until its parent has reaped it.
  bool was_ended_by(int signal) const;
  /// Empty if this process may not have it.
  Descriptor standard_error() const;
};

class Attendance {
 public:
  struct Listener {
    /// `rest` is what follows the word.
    std::function<void(Attendee&, collector::Word, WireReader& rest)> on_word;
    std::function<void(Attendee&)> on_end;
  };

  /// `starter` leads to the first of `ranks`. Throws a Failure if there can be no socket.
  Attendance(const std::vector<int>& ranks, Descriptor starter, Listener listener);

  const SocketAddress& address() const { return address_; }
  /// In order.
  std::vector<Attendee>& all() { return all_; }

  void add_awaited(std::vector<pollfd>& awaited) const;
  /// Takes what has come, without waiting.
  void advance();

 private:
  static void admit(Attendee& attendee, Descriptor socket);
  /// Returns false while the caller has said nothing.
  bool hear_hello(Descriptor& caller);
  void hear(Attendee& attendee);

  Listener listener_;
  SocketAddress address_;
  Descriptor socket_;
  /// Processes of our user that have yet to show the secret. The oldest comes first.
  std::deque<Descriptor> callers_;
  std::vector<Attendee> all_;
};

}  // namespace weft::mpirun
