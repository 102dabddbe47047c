// Lending this process's segment to peers that cannot open it in /proc, and borrowing theirs.
//
// A process may stop being dumpable at any time, and need not be calling MPI when a peer finds that
// out. So each has a socket from the start. A thread begins to answer on it only when some process
// on the machine says, through the launcher, that it has to borrow.
#pragma once

#include "system/secret_socket.hpp"

namespace weft {

/// Returns false where this process may not have a local socket.
bool open_lending();
SocketAddress lending_address();
/// Starts the thread, if it is not running. Any thread may call this.
void start_lending();
/// Names the file to lend, which stays the caller's. It comes before the address is published.
void offer_to_borrowers(int segment);
/// For PMIx's thread, when it hears of another process's `launcher::call_to_lend`.
void answer_call_to_lend();
/// From now on borrowers are refused.
void close_lending();

/// As `borrow`. It waits for no MPI call of the owner's, but does wait while the owner is stopped.
Descriptor borrow_segment(const SocketAddress& lender);

}  // namespace weft
