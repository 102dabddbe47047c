// From the description of a call to its schedule.
#pragma once

#include "team.hpp"

namespace weft::basic {

/// On an intracommunicator, in one level.
void compose_within(const Team& team, const weft_coll_call& call);

/// On an intercommunicator. `remote.me` is this rank's place in `local`.
void compose_between(const Team& local, const Team& remote, const weft_coll_call& call);

}  // namespace weft::basic
