// A council is a group's sequence of agreements. Every member that survives a round gets the same
// decision, whoever dies meanwhile.
//
// Ballots go up a LivingTree, and the root's decision comes down to those who have reported. A
// member whose parent dies reports to the next. One that adopts a child asks it, since the child
// may have the decision already and would then never report. So a new root decides only if no
// living member has, and whoever has decided keeps the decision for those who come late.
//
// A decision is forgotten once a later ballot says that everybody has it. The last round closes the
// council. It decides nothing else, so a member that has no council left can still answer it.
#pragma once

#include <functional>

#include "mpi/agreement/ballot.hpp"
#include "mpi/group/group.hpp"
#include "p2p/message/envelope.hpp"

namespace weft {

/// Called once the decision has left for those who need it from this process: during progress, or
/// by the call that was given it. The failed members are known to have failed by then.
using Decided = std::function<void(const Ballot& decision)>;

void start_councils();

/// Does nothing if it is open. It sends nothing. `id` is a communicator's, or drawn like one.
void open_council(Context id, Ref<Group> members);
/// Takes part in the next round. Several may be under way.
void vote(Context id, const Ballot& ballot, Decided decided);

/// The same for a first round that a member may `veto`. Every living member must have opened it.
void vote_unless_vetoed(Context id, Decided decided);
/// Decides the first round alone, with no flag set. Only those who have written here are sent that.
void veto(Context id);

/// Takes part in the last round, a barrier. This process must have all its decisions, and must know
/// that every living member has opened the council.
void close_council(Context id, Decided closed);
/// For a council in which nobody can come late any more.
void forget_council(Context id);

}  // namespace weft
