// Links that have ended, where processes may die. A member whose parent in the council dies before
// it has passed on the last decision asks another, and may do so at any time. So the members stay
// within reach, and a dissolved link keeps its council, until those of other jobs have gone.
#pragma once

#include "mpi/group/group.hpp"
#include "p2p/message/envelope.hpp"

namespace weft {

void keep_former_link(Context council, Ref<Group> members);
bool is_on_former_link(weft_process_name name);

}  // namespace weft
