// Records as marked text. A job that is one of `jobs` has the name that a report on them gives it.
#pragma once

#include <string>

#include "observe/snapshot.hpp"

namespace weft::phrase {

/// A size or a count, which like ranks need not share.
std::string number(std::int64_t low, std::int64_t high);
inline std::string number(std::int64_t value) {
  return number(value, value);
}

/// "rank 3", "rank 0 of spawned job 2", "rank 0 of job 5f3a9c01" or "any rank".
std::string process(const ProcessRecord& record, Jobs jobs);
/// "MPI_COMM_WORLD", "a communicator of 4 ranks", "window 'halo' of 64 bytes" or "file 'out'".
std::string object(const ObjectRecord& record);
/// "with tag 7 on MPI_COMM_WORLD".
std::string envelope(const Batch& batch);
/// "8 bytes", "room for 8 bytes" or "8 to 16 bytes each". Empty if it has no size.
std::string size(const Batch& batch);

/// "a message from rank 2 with tag 7 on MPI_COMM_WORLD", and "its message to ...".
std::string incoming(const Batch& batch, Jobs jobs);
std::string outgoing(const Batch& batch, Jobs jobs);

/// Completes "waits for ...".
std::string awaited(const Batch& batch, Jobs jobs);
/// Completes "has ...": "a pending receive from rank 2 with tag 7 on MPI_COMM_WORLD".
std::string pending(const Batch& batch, Jobs jobs);
/// "8 bytes from rank 2 with tag 7 on MPI_COMM_WORLD".
std::string unmatched(const Batch& batch, Jobs jobs);

}  // namespace weft::phrase
