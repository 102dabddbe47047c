// The gate as a lock. When it changes hands, so does every cache line of the library's state, which
// costs as much as dozens of short calls. So a thread that makes call after call keeps it for some
// tens of microseconds, while the others look only now and then.
//
// A queue would stall everyone behind a waiter that has lost its CPU, so waiters have no order.
#pragma once

#include <atomic>
#include <cstdint>

namespace weft {

class GateLock {
 public:
  void lock() {
    if (claimed() || !try_lock()) [[unlikely]] {
      wait_for_turn();
    }
  }
  bool try_lock() { return (moves_.fetch_or(held, std::memory_order_acquire) & held) == 0; }
  /// For a visitor, who goes first. The deadline is on the monotonic clock.
  bool try_lock_until(std::int64_t deadline);
  void unlock() { moves_.store(moves() + 1, std::memory_order_release); }

  bool contended() const { return waiters_.load(std::memory_order_relaxed) != 0; }
  /// For a thread that has just unlocked and has nothing to do: hurries a waiter in.
  void offer();

 private:
  static constexpr std::uint32_t held = 1;

  std::uint32_t moves() const { return moves_.load(std::memory_order_relaxed); }
  bool locked() const { return (moves() & held) != 0; }
  bool claimed() const { return claims_.load(std::memory_order_relaxed) != 0; }
  bool offered() const { return offered_.load(std::memory_order_relaxed); }

  [[gnu::noinline]] void wait_for_turn();
  bool enter_in_a_lull();

  /// Counts each locking and each unlocking.
  alignas(128) std::atomic<std::uint32_t> moves_ = 0;
  /// Waiters that have had enough go first.
  std::atomic<int> claims_ = 0;
  /// Waiters spin on this line, and so leave the other to the holder.
  alignas(128) std::atomic<bool> offered_ = false;
  std::atomic<int> waiters_ = 0;
};

/// The turns of a wait for a holder of the gate, which is usually about to leave, but may have lost
/// its CPU or be in a system call.
class Backoff {
 public:
  static constexpr int spins = 64;

  explicit Backoff(int turns_taken = 0) : turns_(turns_taken) {}
  void wait();

 private:
  static constexpr int yields = 1024;

  int turns_;
};

}  // namespace weft
