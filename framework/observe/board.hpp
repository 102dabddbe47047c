// The board: memory that mpirun shares with a job's ranks. Each rank has a notice on it, where it
// says what it has long been waiting for, or how it crashed. A rank that is busy never touches it.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace weft {

/// Where a rank finds its job's board: see board_address.hpp.
inline constexpr const char* board_variable = "WEFT_LAUNCHER_BOARD";
/// Where there is no board: the time, in seconds since 1970, at which the job will be ended.
inline constexpr const char* deadline_variable = "WEFT_LAUNCHER_DEADLINE";

/// The state of a rank in which a thread has been waiting for a while.
struct Standstill {
  static constexpr int nobody = -1;
  static constexpr int everybody = -2;

  /// Differs from one standstill to the next, and is 0 while there is none.
  std::uint64_t number;
  /// Goes up when every waiting thread has looked for work since it last did.
  std::uint64_t heartbeat;
  std::uint64_t frames_sent;
  std::uint64_t frames_received;
  /// Whether another thread, or something outside the jobs, may yet end the wait.
  bool open_ended;
  /// The other jobs that it is connected to. Unused entries are 0.
  std::array<std::uint64_t, 16> other_jobs;
  /// The rank of its own job that it waits for, or one of the two constants.
  int awaited;
  /// Completes "rank 3 ...".
  std::array<char, 700> waiting;
  std::array<char, 700> unmatched;
};

struct alignas(4096) Notice {
  /// Odd while the rank changes `standstill`.
  std::atomic<std::uint32_t> edition;
  Standstill standstill;
  /// Lines that end with a null character. It is read only after the rank's death.
  std::array<char, 6000> crash;
  /// The rank counts as finalized, though it has not told the PMIx server.
  std::atomic<bool> resting;
  /// The one member that mpirun writes: the rank has finalized and exited.
  std::atomic<bool> ended;
};

/// This rank's notice, or null if its launcher keeps no board.
inline constinit Notice* own_notice = nullptr;

}  // namespace weft
