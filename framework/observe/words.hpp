// The last step of every report: records and snapshots, put into words.
#pragma once

#include <string>
#include <vector>

#include "observe/snapshot.hpp"

namespace weft {

/// "rank 3", "rank 0 of job 5f3a9c01" or "any rank".
std::string in_words(const ProcessRecord& process);
/// "MPI_COMM_WORLD", "communicator 'rows'" or "a communicator of 4 ranks".
std::string in_words(const ObjectRecord& object);
/// "with tag 7 on MPI_COMM_WORLD".
std::string envelope_in_words(const EnvelopeRecord& message);
/// "a message from rank 2 with tag 7 on MPI_COMM_WORLD".
std::string receive_in_words(const EnvelopeRecord& message);
/// "its message to rank 2 with tag 7 on MPI_COMM_WORLD".
std::string send_in_words(const EnvelopeRecord& message);
/// "waits in MPI_Recv for ...", for all of a rank's threads.
std::string waits_in_words(const Standstill& standstill);

/// Lines on what each rank is doing, with like ranks on one, and then on the cycles among them.
/// There are none if no rank is between MPI_Init and MPI_Finalize.
std::vector<std::string> report_on(Jobs jobs);

}  // namespace weft
