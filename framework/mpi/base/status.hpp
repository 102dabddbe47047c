// The private part of MPI_Status. It takes two ints: a byte count of 63 bits and the cancelled
// flag.
#pragma once

#include <mpi.h>

#include <cstring>

#include "p2p/message/request.hpp"

namespace weft {

inline void set_status_private(MPI_Status& status, Count bytes, bool cancelled) {
  const std::uint64_t word = static_cast<std::uint64_t>(bytes) << 1U | (cancelled ? 1U : 0U);
  std::memcpy(status.MPI_internal, &word, sizeof word);
}

inline Count status_bytes(const MPI_Status& status) {
  std::uint64_t word = 0;
  std::memcpy(&word, status.MPI_internal, sizeof word);
  return static_cast<Count>(word >> 1U);
}

inline bool status_cancelled(const MPI_Status& status) {
  std::uint64_t word = 0;
  std::memcpy(&word, status.MPI_internal, sizeof word);
  return (word & 1U) != 0;
}

/// Fills in all but MPI_ERROR, which only calls that complete several requests may touch.
inline void report_outcome(const Outcome& outcome, MPI_Status* status) {
  if (status != MPI_STATUS_IGNORE) {
    status->MPI_SOURCE = outcome.source;
    status->MPI_TAG = outcome.tag;
    set_status_private(*status, outcome.bytes, outcome.cancelled);
  }
}

}  // namespace weft
