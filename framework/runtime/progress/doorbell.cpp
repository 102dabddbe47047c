// A sleeper waits on the doorbell as a futex, or, when it must also watch descriptors, on a socket
// at which wakers knock. That needs no pid, so it works between containers.
#include "runtime/progress/doorbell.hpp"

#include <weft/spin.h>

#include <algorithm>
#include <atomic>
#include <optional>

#include "support/immortal.hpp"
#include "system/secret_socket.hpp"

namespace weft {
namespace {

/// The bits of `attention`.
enum : std::uint32_t {
  asleep_on_futex = 1,
  asleep_on_socket = 2,
  asleep = asleep_on_futex | asleep_on_socket,
  fence_wanted = 4,
  drowsy = 8
};

struct Doorbell : weft_doorbell {
  SocketAddress socket;
};
static_assert(sizeof(Doorbell) <= doorbell_size);

/// A store reaches another socket of a large machine in a tenth of this.
constexpr Nanoseconds time_for_stores = 4 * microsecond;
/// How many times as long as the owner has been drowsy it may sleep.
constexpr Nanoseconds sleep_growth = 256;
/// A waker that is out of descriptors cannot knock, so such a sleep has an end.
constexpr Nanoseconds longest_sleep_on_socket = 500 * millisecond;
/// Where the system allows no local socket, nobody can.
constexpr Nanoseconds longest_sleep_without_socket = millisecond;

/// This process's end.
struct Door {
  Doorbell* bell = nullptr;
  /// Made for the first sleep that must watch descriptors.
  std::optional<SecretSocket> socket;
  /// Whether the doorbell has its address yet.
  std::atomic<bool> has_socket = false;
  bool wakers_fence = false;
  Nanoseconds drowsy_since = 0;
  /// For the sleep that has been armed.
  Nanoseconds longest_sleep = forever;
};
constinit Immortal<Door> door;

std::atomic_ref<std::uint32_t> attention(weft_doorbell& doorbell) {
  return std::atomic_ref(doorbell.attention);
}

void sleep_on_socket(SecretSocket& socket, std::vector<pollfd>& descriptors, Nanoseconds limit) {
  limit = std::min(limit, socket ? longest_sleep_on_socket : longest_sleep_without_socket);
  descriptors.push_back({socket.descriptor(), POLLIN, 0});
  const timespec time{limit / one_second, limit % one_second};
  ppoll(descriptors.data(), descriptors.size(), &time, nullptr);
  if (descriptors.back().revents != 0) {
    socket.receive();
  }
}

/// Lets the stores of wakers that ran no fence arrive, unless a ring makes that needless. Returns
/// how long the sleep after the next look for news may be.
Nanoseconds await_stores(bool newly_drowsy) {
  Nanoseconds now = monotonic_time();
  if (newly_drowsy) {
    door->drowsy_since = now;
  }
  while (now - door->drowsy_since < time_for_stores &&
         attention(*door->bell).load(std::memory_order_relaxed) != 0) {
    weft_relax();
    now = monotonic_time();
  }
  return sleep_growth * std::min(now - door->drowsy_since, forever / sleep_growth);
}

}  // namespace

void open_doorbell(void* memory, bool wakers_fence) {
  door->bell = static_cast<Doorbell*>(memory);
  door->bell->attention = wakers_fence ? std::uint32_t{fence_wanted} : 0;
  door->wakers_fence = wakers_fence;
}

void close_doorbell() {
  door->socket.reset();
}

weft_doorbell& own_doorbell() {
  return *door->bell;
}

void ring_doorbell(weft_doorbell* doorbell) {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  if ((attention(*doorbell).load(std::memory_order_relaxed) & (asleep | drowsy)) == 0) {
    return;
  }
  // Of several wakers, only the first makes the system call.
  const std::uint32_t before = attention(*doorbell).fetch_and(fence_wanted);
  if ((before & asleep_on_futex) != 0) {
    futex_wake_all(&doorbell->attention);
  } else if ((before & asleep_on_socket) != 0) {
    // A socket whose queue is full wakes its sleeper as well.
    SecretSocket::connect(static_cast<Doorbell*>(doorbell)->socket).knock();
  }
}

void force_own_doorbell() {
  attention(*door->bell).fetch_and(fence_wanted);
  futex_wake_all(&door->bell->attention);
  if (door->has_socket) {
    SecretSocket::connect(door->bell->socket).knock();
  }
}

void arm_doorbell(bool with_descriptors) {
  if (with_descriptors && !door->socket) {
    door->bell->socket = door->socket.emplace(SecretSocket::listen()).address();
    door->has_socket = true;
  }
  const std::uint32_t way = with_descriptors ? asleep_on_socket : asleep_on_futex;
  if (door->wakers_fence) {
    attention(*door->bell).fetch_or(way);
    door->longest_sleep = forever;
  } else {
    const std::uint32_t before = attention(*door->bell).fetch_or(way | drowsy);
    door->longest_sleep = await_stores((before & drowsy) == 0);
  }
}

void block_on_doorbell(std::vector<pollfd>& descriptors, Nanoseconds limit) {
  limit = std::min(limit, door->longest_sleep);
  const std::uint32_t state = attention(*door->bell).load();
  if ((state & asleep_on_futex) != 0) {
    futex_wait(&door->bell->attention, state, limit);
  } else if (std::optional<SecretSocket>& socket = door->socket; socket && (state & asleep) != 0) {
    sleep_on_socket(*socket, descriptors, limit);
  }
}

/// The owner stays drowsy, so that its next sleep may be longer. That costs one waker a fence.
void disarm_doorbell() {
  attention(*door->bell).fetch_and(~std::uint32_t{asleep});
}

}  // namespace weft
