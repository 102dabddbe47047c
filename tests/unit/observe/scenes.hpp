// Records and snapshots for the tests to start from.
#pragma once

#include <initializer_list>

#include "observe/folding.hpp"
#include "observe/snapshot.hpp"

namespace weft::test {

inline constexpr int dozen = 12;
inline const ObjectRecord world{.kind = ObjectRecord::Kind::world, .id = 400, .ranks = dozen};
inline const ObjectRecord halo{
    .kind = ObjectRecord::Kind::window, .id = 9, .ranks = dozen, .name = {"halo"}, .bytes = 64};

inline Batches folded(const std::vector<WaitRecord>& records) {
  Folding folding;
  for (const WaitRecord& record : records) {
    folding.add(record);
  }
  return folding.batches();
}

inline WaitRecord receive(int source, int tag = 7, std::int64_t bytes = -1) {
  return {{world, {source}, tag}, WaitRecord::Kind::receive, bytes};
}

inline WaitRecord lock_of(int target, bool exclusive) {
  WaitRecord lock{{halo, {target}}, WaitRecord::Kind::lock};
  lock.exclusive = exclusive;
  return lock;
}

inline ThreadRecord in_wait(std::string_view call, const std::vector<WaitRecord>& awaited) {
  return {ThreadRecord::Activity::waits, call, folded(awaited)};
}

/// The first thing that it waits for.
inline Batch& first_of(ThreadRecord& thread) {
  return thread.awaited.kept.at(0);
}

inline ThreadRecord receiving(int source, int tag = 7) {
  return in_wait("MPI_Recv", {receive(source, tag)});
}

inline ThreadRecord in_collective(std::string_view call, const ObjectRecord& object = world) {
  WaitRecord record{{object}, WaitRecord::Kind::collective};
  record.needs_whole_job = object.ranks == dozen || object.kind == ObjectRecord::Kind::none;
  return in_wait(call, {record});
}

inline ThreadRecord finalizing() {
  return in_collective("MPI_Finalize", {});
}

/// It has answered, and has no standstill.
inline RankSnapshot saying(Statement statement) {
  return {RankSnapshot::Stage::in_mpi, true, {}, RankSnapshot::Answer::given, std::move(statement)};
}

inline RankSnapshot waiting(std::initializer_list<ThreadRecord> threads) {
  RankSnapshot rank = saying({threads});
  rank.standstill = {.number = 1};
  return rank;
}

inline RankSnapshot computing() {
  return saying({});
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

inline JobSnapshot all_in(const ThreadRecord& wait) {
  return {.id = 1, .ranks = std::vector(dozen, waiting({wait}))};
}

}  // namespace weft::test
