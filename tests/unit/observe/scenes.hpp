// Records and snapshots for the tests to start from.
#pragma once

#include <initializer_list>

#include "observe/snapshot.hpp"

namespace weft::test {

inline constexpr int dozen = 12;
inline const ObjectRecord world{.kind = ObjectRecord::Kind::world, .id = 400, .ranks = dozen};

inline WaitRecord receiving(int source, int tag = 7) {
  return {{world, {source}, tag}, WaitRecord::Kind::receive, {"MPI_Recv"}};
}

inline WaitRecord in_collective(std::string_view call, const ObjectRecord& object = world) {
  return {{object}, WaitRecord::Kind::collective, call, object.ranks == dozen};
}

inline WaitRecord finalizing() {
  return {{}, WaitRecord::Kind::collective, {"MPI_Finalize"}, true};
}

inline RankSnapshot waiting(std::initializer_list<WaitRecord> waits) {
  Standstill standstill{.number = 1};
  for (const WaitRecord& wait : waits) {
    standstill.waits.add(wait);
  }
  return {RankSnapshot::Stage::in_mpi, true, standstill};
}

inline RankSnapshot computing() {
  return {RankSnapshot::Stage::in_mpi, true};
}

inline RankSnapshot exited() {
  return {RankSnapshot::Stage::finalized, false};
}

/// Each rank receives from the next.
inline JobSnapshot ring_of(int ranks, std::uint64_t id = 1) {
  JobSnapshot job{id};
  for (int rank = 0; rank < ranks; ++rank) {
    job.ranks.push_back(waiting({receiving((rank + 1) % ranks)}));
  }
  return job;
}

inline JobSnapshot all_in(const WaitRecord& wait) {
  return {.id = 1, .ranks = std::vector(dozen, waiting({wait}))};
}

}  // namespace weft::test
