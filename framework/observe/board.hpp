// The board: memory that a monitor shares with a job's ranks. Each rank has a notice on it, where
// it says what it has long been waiting for, how it crashed, and when it is asked, what it is
// doing. A rank that is busy never touches it.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <utility>
#include <weft/descriptor.hpp>

#include "observe/statement.hpp"

namespace weft {

/// Where a rank finds its job's board: see board_address.hpp.
inline constexpr const char* board_variable = "WEFT_LAUNCHER_BOARD";

/// Room for a statement. Only the pages that it fills take memory.
class StatementSlot {
 public:
  /// One that is too long loses the ends of its lists.
  void write(Statement statement);
  /// Any thread may do this at any time.
  void withdraw() { shown_ = false; }
  std::optional<Statement> read() const;

 private:
  /// Odd while the rank changes the bytes.
  std::atomic<std::uint32_t> edition_;
  std::atomic<bool> shown_;
  std::uint32_t size_;
  std::array<std::byte, 24'000> bytes_;
};

/// It starts as zeros. One thread of its rank writes at a time, and any process may read.
class alignas(4096) Notice {
 public:
  void post(const Standstill& standstill);
  void withdraw();
  /// Nothing unless the rank has been waiting for a while.
  std::optional<Standstill> standstill() const;

  /// The rank counts as finalized, though it has not told the PMIx server.
  std::atomic<bool> resting;
  /// The rank has lost or failed to reach another process, which may be why it fails in turn.
  std::atomic<bool> lost_peer;
  /// The rank has crashed, and none of its threads will do more than report that.
  std::atomic<bool> halted;
  /// Under mpirun: a program is through the meetings of MPI_Init, and has not finalized since. So
  /// a script's next program can tell that the last one has died.
  std::atomic<bool> has_begun;
  /// From the monitor: the monotonic time at which the rank died, in a job that has gone on.
  std::atomic<std::int64_t> died_at;
  /// Of the process that uses MPI. It stays 0 if mpirun is in another PID namespace.
  std::atomic<int> pid;
  /// Where in the board's file the rank's ledger lies, or 0 if it keeps none.
  std::atomic<std::uint64_t> ledger_offset;
  /// From a collector, which cannot end a job: the root has reported a deadlock, so the rank must.
  std::atomic<bool> condemned;

  /// Whether the rank has a thread that answers questions.
  enum class Hearing : std::uint8_t { unready, listening, no_thread };
  std::atomic<Hearing> hearing;
  /// That thread sleeps on this count. Whoever has news for it, a monitor or the rank, rings.
  std::atomic<std::uint32_t> bell;
  void ring();
  /// Monitors count their questions, and the rank says how many had come when it began `answer`.
  std::atomic<std::uint32_t> asked;
  std::atomic<std::uint32_t> answered;

 private:
  /// Odd while the rank changes `standstill_`.
  std::atomic<std::uint32_t> edition_;
  Standstill standstill_;

 public:
  /// What the rank says unasked, for as long as it has a standstill or keeps polling.
  StatementSlot posted;
  StatementSlot answer;
  /// Lines that end with a null character. It is read only after the rank's death.
  std::array<char, 6000> crash;
};

/// A board is a notice for each rank of the job, and then one of these for each. The monitor sets
/// it once that rank has finalized and exited.
using EndMark = std::atomic<bool>;

constexpr std::size_t board_size(std::size_t ranks) {
  return ranks * (sizeof(Notice) + sizeof(EndMark));
}

/// A rank's view of its job's board. It maps no notice but its own, as a job may have very many.
class RankBoard {
 public:
  /// `address` is the value of `board_variable`. A board that is out of reach is as none.
  void open(const char* address, int rank, int ranks);

  /// Null if neither mpirun nor a collector keeps a board.
  Notice* own_notice() const { return notice_; }
  /// Whether the monitor knows that the rank has finalized and exited.
  bool has_ended(int rank) const { return ended_ != nullptr && ended_[rank].load(); }
  /// The board's file, which is open until this has been called. It is empty if there is no board.
  Descriptor take_file() { return Descriptor(std::exchange(file_, -1)); }

 private:
  int file_ = -1;
  Notice* notice_ = nullptr;
  const EndMark* ended_ = nullptr;
};

inline constinit RankBoard rank_board;

}  // namespace weft
