// The last step of every report: records and snapshots, put into words.
#pragma once

#include <string>
#include <vector>

#include "observe/snapshot.hpp"

namespace weft {

/// "rank 3", "rank 0 of job 5f3a9c01" or "any rank". Here and below, a job that is one of `jobs`
/// has the name that a report on them gives it: "rank 0 of spawned job 2".
std::string in_words(const ProcessRecord& process, Jobs jobs = {});
/// "MPI_COMM_WORLD", "communicator 'rows'", "a window of 64 bytes" or "file 'out'".
std::string in_words(const ObjectRecord& object);
/// "with tag 7 on MPI_COMM_WORLD".
std::string envelope_in_words(const EnvelopeRecord& message);
/// "a message from rank 2 with tag 7 on MPI_COMM_WORLD".
std::string receive_in_words(const EnvelopeRecord& message, Jobs jobs = {});
/// "its message to rank 2 with tag 7 on MPI_COMM_WORLD".
std::string send_in_words(const EnvelopeRecord& message, Jobs jobs = {});
/// "waits in MPI_Recv for ...", for all of a rank's threads.
std::string threads_in_words(const Statement& statement);

/// In a deadlock, time says nothing, and a wait for one thing needs no size to tell it from others.
enum class Occasion : std::uint8_t { any, deadlock };

/// `chosen` has ranks in order. If it has none, all are meant.
bool is_chosen(int rank, std::span<const int> chosen);

/// Lines on what each chosen rank is doing, on its requests, locks and unmatched messages, and then
/// on the cycles. Like ranks share a line. There are none unless a running rank has used MPI.
std::vector<std::string> report_on(Jobs jobs, Occasion occasion = Occasion::any,
                                   std::span<const int> chosen = {});

}  // namespace weft
