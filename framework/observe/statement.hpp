// A statement: what a rank says it is doing at one moment. It holds no address and no pointer.
#pragma once

#include <cstdint>
#include <vector>

#include "observe/records.hpp"

namespace weft {

/// Records that differ only in their peers, tags and sizes. It has the lowest of each, and these
/// are the highest.
struct Batch : WaitRecord {
  std::int64_t count = 1;
  std::int32_t last_rank = peer.rank;
  std::int32_t last_tag = tag;
  std::int64_t most_bytes = bytes;
};

struct Batches {
  std::vector<Batch> kept{};
  /// Records, not batches.
  std::int64_t left_out = 0;

  bool empty() const { return kept.empty() && left_out == 0; }
};

/// A thread that is in a call, or that keeps making one to poll. One that polls with several calls
/// has a record for each.
struct ThreadRecord {
  enum class Activity : std::uint8_t {
    waits,
    polls,
    works,  ///< The call is busy, in the library or in the system.
    runs_users_function
  };
  static constexpr std::int64_t unknown_time = -1;

  Activity activity = Activity::works;
  /// "MPI_Recv".
  FixedText<64> call{};
  /// What it waits or polls for.
  Batches awaited{};
  /// Whether one of those would end the wait.
  bool any_suffices = false;
  /// It has been at it for at least this long.
  std::int64_t nanoseconds = unknown_time;
  /// The system's number for the thread.
  std::int32_t id = 0;
  /// The communicator, window or file of the call, if that is known.
  ObjectRecord object{};
};

struct Statement {
  /// In order of `id`. With none, the rank is outside MPI.
  std::vector<ThreadRecord> threads{};
  /// The active requests for which no thread waits or polls.
  Batches requests{};
  /// The program's messages that no receive has matched. Their kind is `receive`.
  Batches unmatched{};
  /// Those that it holds.
  Batches locks{};
  std::vector<ConnectionRecord> pending_connections{};
  /// Requests that are complete, but that the program has yet to wait for or test.
  std::int64_t complete_requests = 0;
  std::int32_t threads_left_out = 0;
  std::int32_t connections_left_out = 0;
  /// False if a thread kept the gate, or may have. Only the threads' calls are known then.
  bool lists_known = true;
  /// False if there may be threads in calls that neither wait nor poll.
  bool threads_known = true;

  /// Leaves out more, from the ends of the lists. Repeated, it comes to leave out all.
  void shorten();
};

}  // namespace weft
