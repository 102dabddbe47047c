// The parts of what a rank says about itself, as plain data of a fixed size. Text in them is only
// ever printed, apart from the name of a call.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

namespace weft {

/// A rank with a stray pointer may have written anything, so neither of these trusts its bytes.
template <std::size_t capacity>
class FixedText {
 public:
  constexpr FixedText() = default;
  /// Keeps as much as fits.
  FixedText(std::string_view text) { text.copy(bytes_.data(), capacity); }
  std::string_view view() const { return {bytes_.data(), strnlen(bytes_.data(), capacity)}; }

 private:
  std::array<char, capacity> bytes_{};
};

/// Keeps the first items, and counts them all.
template <class Item, std::size_t capacity>
class FixedList {
 public:
  void add(const Item& item) {
    if (count_ < capacity) {
      items_[count_] = item;
    }
    ++count_;
  }
  /// Counts an item for which there is no room.
  void skip() { ++count_; }
  std::span<const Item> kept() const { return {items_.data(), std::min(count_, capacity)}; }
  std::size_t left_out() const { return count_ - kept().size(); }

 private:
  std::size_t count_ = 0;
  std::array<Item, capacity> items_{};
};

/// A process, as the rank that made the record sees it.
struct ProcessRecord {
  static constexpr int nobody = -2;
  static constexpr int anybody = -1;

  std::int32_t rank = nobody;
  /// 0 for a process of that rank's own job.
  std::uint64_t other_job = 0;

  bool operator==(const ProcessRecord&) const = default;
};

struct ObjectRecord {
  enum class Kind : std::uint8_t {
    none,
    world,
    self,
    intracommunicator,
    intercommunicator,
    window,
    file
  };

  Kind kind = Kind::none;
  /// The same on every rank of the object.
  std::uint64_t id = 0;
  std::int32_t ranks = 0;
  std::int32_t remote_ranks = 0;
  /// The program's name for it, if any.
  FixedText<128> name{};
  /// Of a window, on this rank; -1 for a dynamic one, and for any other object.
  std::int64_t bytes = -1;
};

/// Where a message, or whatever else is awaited, comes from or goes to. Any part may be missing.
struct EnvelopeRecord {
  static constexpr int no_tag = -1;
  static constexpr int any_tag = -2;

  ObjectRecord object{};
  ProcessRecord peer{};
  std::int32_t tag = no_tag;
};

/// What a thread may wait for: a request, a lock or a condition. It also serves for a message that
/// has come, and for a lock that is held.
struct WaitRecord : EnvelopeRecord {
  enum class Kind : std::uint8_t {
    receive,
    send,
    collective,
    one_sided,
    file_access,
    generalized,
    lock,      ///< Of the peer's part of a window; with `anybody`, of every part.
    condition  ///< Anything else, which only `what` explains.
  };

  Kind kind = Kind::condition;
  /// Of a message or an access; of a receive, as many as it has room for. -1 if there are none.
  std::int64_t bytes = -1;
  /// For a collective, one-sided or file request: the call that made it, such as "MPI_Ibarrier".
  FixedText<48> made_by{};
  /// The waiter's own words. Completes "waits for ...".
  FixedText<160> what{};
  bool persistent = false;
  /// Whether it is under way though the program has no request for it.
  bool freed = false;
  /// Whether the call cannot end before every rank of the job has made it.
  bool needs_whole_job = false;
  /// For a send that would have gone at once but for those before it, `p2p_eager_credit`; or -1.
  std::int64_t spent_credit = -1;
  /// For a send: whether it cannot leave yet, since the connection to its peer is pending.
  bool unconnected = false;
  /// For a message: whether it is a partitioned one, and how many partitions this rank has yet to
  /// mark as ready.
  bool partitioned = false;
  std::int32_t unready_partitions = 0;
  /// For a collective: whether a rank may have started it and gone on to something else.
  bool nonblocking = false;
  /// For a lock.
  bool exclusive = false;
};

/// A wait that only words explain.
inline WaitRecord record_of_words(std::string_view what) {
  WaitRecord record;
  record.what = what;
  return record;
}

/// A connection that a btl has begun, and has neither made nor given up.
struct ConnectionRecord {
  ProcessRecord peer{};
  FixedText<64> btl{};
};

/// What a verdict needs of a rank in which a thread has been waiting for a while.
struct Standstill {
  /// Differs from one standstill to the next, and is 0 while there is none.
  std::uint64_t number = 0;
  /// Goes up when every waiting thread has looked for work since it last did.
  std::uint64_t heartbeat = 0;
  std::uint64_t frames_sent = 0;
  std::uint64_t frames_received = 0;
  /// Whether another thread, or something outside the jobs, may yet end a wait.
  bool open_ended = false;
  /// Whether a wait is for a send that `mpi_check` does not buffer, or for a collective that it
  /// keeps from ending early.
  bool held_send = false;
  bool held_collective = false;
  /// Whether it has asked to be told when some process of another job ends.
  bool awaits_end_in_other_job = false;
  /// How many deaths it has had word of from its warden, and has acted on.
  std::uint64_t deaths_heard = 0;
  /// Those that it is connected to.
  FixedList<std::uint64_t, 16> other_jobs{};
};

}  // namespace weft
