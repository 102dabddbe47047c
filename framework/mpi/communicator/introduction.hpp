// How two groups learn of each other through their leaders, to make an intercommunicator.
#pragma once

#include <functional>

#include "mpi/communicator/meeting.hpp"

namespace weft {

struct Introduction {
  Context id = 0;
  Ref<Group> remote_group;
};

/// A meeting of this process, the leader of `local`, and the one that has `rank` in `others`.
Meeting meet_leader(const Group& local, const Group& others, int rank, Context occasion);

/// Collective over `local`, and over the other group. Only the leader runs `reach_other_leader`; if
/// that throws, so does every member. When the two groups are not all of one job, every process
/// gets the others' records on the way.
Introduction introduce_groups(const Meeting& local, int leader,
                              const std::function<Meeting()>& reach_other_leader);

}  // namespace weft
