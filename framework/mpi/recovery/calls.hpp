// The meanings of the calls of user-level fault mitigation.
#pragma once

#include "mpi/communicator/communicator.hpp"

namespace weft::calls {

void comm_revoke(Communicator& comm);
void comm_is_revoked(Communicator& comm, int& flag);
void comm_shrink(Communicator& comm, MPI_Comm& made);
void comm_ishrink(Communicator& comm, MPI_Comm& made, MPI_Request& request);
void comm_agree(Communicator& comm, int& flag);
void comm_iagree(Communicator& comm, int& flag, MPI_Request& request);
void comm_get_failed(Communicator& comm, MPI_Group& failed);
void comm_ack_failed(Communicator& comm, int count, int& acknowledged);
void comm_failure_ack(Communicator& comm);
void comm_failure_get_acked(Communicator& comm, MPI_Group& failed);

}  // namespace weft::calls
