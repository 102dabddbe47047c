// The ranks that an algorithm runs among: a whole communicator, one node of it, or its leaders.
#pragma once

#include "schedule.hpp"
#include "tuning.hpp"

namespace weft::basic {

/// Algorithms number the members from 0, and write this rank's steps into `schedule`.
struct Team {
  Schedule& schedule;
  const Tuning& tuning;
  weft_communicator* communicator;
  int size;
  int me;
  /// The rank of each member, or null if members are ranks.
  const int* ranks = nullptr;

  int rank(int member) const { return ranks != nullptr ? ranks[member] : member; }
  /// The member `distance` places on from `member`, round the ring.
  int after(int member, int distance) const { return (member + distance + size) % size; }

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
};

}  // namespace weft::basic
