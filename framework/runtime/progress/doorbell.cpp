// A sleeper waits on the doorbell as a futex, or, when it must also watch descriptors, on a socket
// at which wakers knock. That needs no pid, so it works between containers.
#include "runtime/progress/doorbell.hpp"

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
  fence_wanted = 4
};

struct Doorbell : weft_doorbell {
  SocketAddress socket;
};
static_assert(sizeof(Doorbell) <= doorbell_size);

/// A waker that is out of descriptors cannot knock, so such a sleep has an end.
constexpr Nanoseconds longest_sleep_on_socket = 500 * millisecond;
/// Where the system allows no local socket, nobody can.
constexpr Nanoseconds longest_sleep_without_socket = millisecond;

/// This process's end.
struct Door {
  Doorbell* bell = nullptr;
  /// Made for the first sleep that must watch descriptors.
  std::optional<SecretSocket> socket;
  bool reached_by_membarrier = false;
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

}  // namespace

void prepare_doorbell() {
  door->reached_by_membarrier = membarrier(MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED);
}

void open_doorbell(void* memory, bool wakers_fence) {
  door->bell = static_cast<Doorbell*>(memory);
  door->bell->attention =
      wakers_fence || !door->reached_by_membarrier ? std::uint32_t{fence_wanted} : 0;
}

void close_doorbell() {
  door->socket.reset();
}

weft_doorbell& own_doorbell() {
  return *door->bell;
}

void greet_doorbell(weft_doorbell& doorbell) {
  if (!door->reached_by_membarrier) {
    attention(doorbell).fetch_or(fence_wanted);
  }
}

void ring_doorbell(weft_doorbell* doorbell) {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  if ((attention(*doorbell).load(std::memory_order_relaxed) & asleep) == 0) {
    return;
  }
  // Of several wakers, only the first makes the system call.
  const std::uint32_t before = attention(*doorbell).fetch_and(~std::uint32_t{asleep});
  if ((before & asleep_on_futex) != 0) {
    futex_wake_all(&doorbell->attention);
  } else if ((before & asleep_on_socket) != 0) {
    // A socket whose queue is full wakes its sleeper as well.
    SecretSocket::connect(static_cast<Doorbell*>(doorbell)->socket).knock();
  }
}

void arm_doorbell(bool with_descriptors) {
  if (with_descriptors && !door->socket) {
    door->bell->socket = door->socket.emplace(SecretSocket::listen()).address();
  }
  const std::uint32_t before =
      attention(*door->bell).fetch_or(with_descriptors ? asleep_on_socket : asleep_on_futex);
  if ((before & fence_wanted) == 0 && !membarrier(MEMBARRIER_CMD_GLOBAL_EXPEDITED)) {
    // Refused since the start, by a new seccomp filter. Stores under way land during the pause.
    attention(*door->bell).fetch_or(fence_wanted);
    usleep(1000);
  }
}

void block_on_doorbell(std::vector<pollfd>& descriptors, Nanoseconds limit) {
  const std::uint32_t state = attention(*door->bell).load();
  if ((state & asleep_on_futex) != 0) {
    futex_wait(&door->bell->attention, state, limit);
  } else if (std::optional<SecretSocket>& socket = door->socket; socket && (state & asleep) != 0) {
    sleep_on_socket(*socket, descriptors, limit);
  }
}

void disarm_doorbell() {
  attention(*door->bell).fetch_and(~std::uint32_t{asleep});
}

}  // namespace weft
