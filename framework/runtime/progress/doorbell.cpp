// A sleeper waits on the doorbell as a futex, or, when it must also watch descriptors, on a socket
// at which wakers knock. That needs no pid, so it works between containers.
#include "runtime/progress/doorbell.hpp"

#include <algorithm>
#include <atomic>
#include <optional>

#include "runtime/memory/shared_memory.hpp"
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

/// A waker that is out of descriptors cannot knock, so such a sleep has an end.
constexpr Nanoseconds longest_sleep_on_socket = 500 * millisecond;
/// Where the system allows no local socket, nobody can.
constexpr Nanoseconds longest_sleep_without_socket = millisecond;

constinit Doorbell* own_bell = nullptr;
constinit Immortal<std::optional<SecretSocket>> own_socket;
constinit bool reached_by_membarrier = false;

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
  reached_by_membarrier = membarrier(MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED);
}

void open_doorbell(bool wakers_fence) {
  own_bell = static_cast<Doorbell*>(allocate_shareable(128, 128, AtFork::shared));
  own_bell->attention = wakers_fence || !reached_by_membarrier ? std::uint32_t{fence_wanted} : 0;
}

void close_doorbell() {
  own_socket->reset();
}

weft_doorbell& own_doorbell() {
  return *own_bell;
}

weft_shared own_doorbell_location() {
  return locate_shareable(own_bell, sizeof(Doorbell)).value();
}

void greet_doorbell(weft_doorbell& doorbell) {
  if (!reached_by_membarrier) {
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
  if (with_descriptors && !*own_socket) {
    own_bell->socket = own_socket->emplace(SecretSocket::listen()).address();
  }
  const std::uint32_t before =
      attention(*own_bell).fetch_or(with_descriptors ? asleep_on_socket : asleep_on_futex);
  if ((before & fence_wanted) == 0 && !membarrier(MEMBARRIER_CMD_GLOBAL_EXPEDITED)) {
    // Refused since the start, by a new seccomp filter. Stores under way land during the pause.
    attention(*own_bell).fetch_or(fence_wanted);
    usleep(1000);
  }
}

void block_on_doorbell(std::vector<pollfd>& descriptors, Nanoseconds limit) {
  const std::uint32_t state = attention(*own_bell).load();
  if ((state & asleep_on_futex) != 0) {
    futex_wait(&own_bell->attention, state, limit);
  } else if (std::optional<SecretSocket>& socket = *own_socket; socket && (state & asleep) != 0) {
    sleep_on_socket(*socket, descriptors, limit);
  }
}

void disarm_doorbell() {
  attention(*own_bell).fetch_and(~std::uint32_t{asleep});
}

}  // namespace weft
