// How two groups learn of each other through their leaders, to make an intercommunicator.
#pragma once

#include <functional>
#include <span>
#include <weft/error.hpp>

#include "mpi/communicator/link.hpp"
#include "mpi/communicator/meeting.hpp"

namespace weft {

/// Sends a word to the other group's leader, and returns the one that it sent.
using Trade = std::function<Word(const Word&)>;

struct Introduction {
  Context id = 0;
  Ref<Group> remote_group;
  /// Null if both groups are all of this job.
  Link* link = nullptr;
};

/// Trading between this process, the leader of `local`, and the one that has `rank` in `others`.
Trade meet_leader(const Group& local, const Group& others, int rank, Context occasion,
                  Patron patron);

/// Collective. Only the leader runs `step`; every member gets its result, or throws its error.
Parcel hear_from_leader(const Meeting& local, int leader, const std::function<Parcel()>& step);

/// Collective over an intercommunicator. Gives every rank what the other side's rank 0 has passed.
Parcel hear_other_side(Communicator& both, std::span<const std::byte> ours);

/// Collective over `local`, and over the other group. Only the leader runs `reach_other_leader`; if
/// that throws, so does every member. When the two groups are not all of one job, every process
/// gets the others' records on the way, and it succeeds for all survivors or for none.
Introduction introduce_groups(const Meeting& local, int leader,
                              const std::function<Trade()>& reach_other_leader);
/// In its place, for a member that has met an error which the others may not have. It throws that.
[[noreturn]] void fail_introduction(const Meeting& local, int leader, const Error& error);

}  // namespace weft
