// The ranks that an algorithm runs among: a whole communicator, one node of it, or its leaders.
#pragma once

#include <weft/services/communicators.h>

#include "schedule.hpp"
#include "tuning.hpp"

namespace weft::basic {

/// Algorithms number the members from 0, and write this rank's steps into `schedule`.
struct Team {
  enum class Members : std::uint8_t { all, node, leaders, listed };

  Schedule& schedule;
  const Tuning& tuning;
  weft_communicator* communicator;
  int size;
  int me;
  Members members = Members::all;
  int node = 0;                ///< For `Members::node`.
  const int* ranks = nullptr;  ///< For `Members::listed`.

  int rank(int member) const { return members == Members::all ? member : rank_in_part(member); }
  [[gnu::noinline]] int rank_in_part(int member) const {
    const auto rank_at = host->communicators->rank_at;
    return members == Members::node      ? rank_at(communicator, node, member)
           : members == Members::leaders ? rank_at(communicator, member, 0)
                                         : ranks[member];
  }
  /// The member `distance` places on from `member`, round the ring. That is at most once round.
  int after(int member, int distance) const {
    const int place = member + distance;
    return place < 0 ? place + size : place < size ? place : place - size;
  }

  void send(int member, const weft_buffer& from) const {
    schedule.send(communicator, rank(member), from);
  }
  void receive(int member, const weft_buffer& to) const {
    schedule.receive(communicator, rank(member), to);
  }
  /// Receives, and waits for it and for all that went before.
  void await(int member, const weft_buffer& to) const {
    receive(member, to);
    schedule.wait();
  }
  /// Sends and receives at once, and waits.
  void exchange(int target, const weft_buffer& from, int source, const weft_buffer& to) const {
    send(target, from);
    await(source, to);
  }

  /// Waits each time that another `window` ranks have been served, so that the transfers under way
  /// do not grow with the team.
  void end_window(Count served) const {
    if (served % tuning.window == 0) {
      schedule.wait();
    }
  }
};

}  // namespace weft::basic
