// What the kernel shows of a process that may be dying. A process closes its sockets, which its
// peers notice, before its parent can reap it; but by then it is marked as exiting.
#pragma once

#include <sys/types.h>

namespace weft::mpirun {

enum class Life {
  alive,
  exiting,  ///< Nothing can save it, and its status is fixed. A zombie counts too.
  unseen    ///< It has been reaped, or /proc hides it.
};

Life life_of(pid_t pid);

}  // namespace weft::mpirun
