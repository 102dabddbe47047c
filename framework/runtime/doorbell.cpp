// A sleeper waits on the doorbell as a futex, or, when it must also watch descriptors, on a pipe
// that wakers open through /proc for each ring.
#include "runtime/doorbell.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <weft/error.hpp>

#include "runtime/shared_memory.hpp"

namespace weft {
namespace {

/// The bits of `attention`.
enum : std::uint32_t {
  asleep_on_futex = 1,
  asleep_on_pipe = 2,
  asleep = asleep_on_futex | asleep_on_pipe,
  fence_wanted = 4
};

struct Doorbell : weft_doorbell {
  std::int32_t pid;
  std::int32_t pipe;
  std::uint64_t pipe_inode;  ///< Zero until there is a pipe.
};

/// A waker that is out of descriptors cannot open the pipe, so such a sleep has an end.
constexpr Nanoseconds longest_sleep_on_pipe = 500 * millisecond;

constinit Doorbell* own_bell = nullptr;
constinit std::array<int, 2> own_pipe{-1, -1};
constinit bool reached_by_membarrier = false;

std::atomic_ref<std::uint32_t> attention(weft_doorbell& doorbell) {
  return std::atomic_ref(doorbell.attention);
}

void make_pipe() {
  struct stat facts {};
  if (pipe2(own_pipe.data(), O_CLOEXEC | O_NONBLOCK) != 0 || fstat(own_pipe[0], &facts) != 0) {
    fail(WEFT_ERR_OTHER, "cannot make a pipe to sleep on: {}", system_reason());
  }
  own_bell->pid = getpid();
  own_bell->pipe = own_pipe[0];
  own_bell->pipe_inode = facts.st_ino;
}

void write_one_byte(int descriptor) {
  // A pipe that is full wakes its sleeper as well.
  [[maybe_unused]] const ssize_t written = write(descriptor, "", 1);
}

void ring_pipe(const Doorbell& doorbell) {
  if (&doorbell == own_bell) {
    write_one_byte(own_pipe[1]);
    return;
  }
  // The owner may have ended and its pid have been reused. Opening for reading too avoids SIGPIPE.
  const std::string path = fmt::format("/proc/{}/fd/{}", doorbell.pid, doorbell.pipe);
  struct stat facts {};
  if (stat(path.c_str(), &facts) != 0 || !S_ISFIFO(facts.st_mode) ||
      facts.st_ino != doorbell.pipe_inode) {
    return;
  }
  const int descriptor = open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC);
  if (descriptor >= 0) {
    write_one_byte(descriptor);
    close(descriptor);
  }
}

}  // namespace

void prepare_doorbell() {
  reached_by_membarrier = membarrier(MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED);
}

void open_doorbell(bool wakers_fence) {
  own_bell = static_cast<Doorbell*>(allocate_shareable(128, 128));
  own_bell->attention = wakers_fence || !reached_by_membarrier ? std::uint32_t{fence_wanted} : 0;
}

void close_doorbell() {
  for (int& descriptor : own_pipe) {
    if (descriptor >= 0) {
      close(descriptor);
    }
    descriptor = -1;
  }
  own_bell->pipe_inode = 0;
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
  } else if ((before & asleep_on_pipe) != 0) {
    ring_pipe(*static_cast<Doorbell*>(doorbell));
  }
}

void arm_doorbell(bool with_descriptors) {
  if (with_descriptors && own_bell->pipe_inode == 0) {
    make_pipe();
  }
  const std::uint32_t before =
      attention(*own_bell).fetch_or(with_descriptors ? asleep_on_pipe : asleep_on_futex);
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
  } else if ((state & asleep_on_pipe) != 0) {
    descriptors.push_back({own_pipe[0], POLLIN, 0});
    ::poll(descriptors.data(), descriptors.size(),
           (std::min(limit, longest_sleep_on_pipe) + millisecond - 1) / millisecond);
    if (descriptors.back().revents != 0) {
      std::array<char, 256> rings;
      [[maybe_unused]] const ssize_t drained = read(own_pipe[0], rings.data(), rings.size());
    }
  }
}

void disarm_doorbell() {
  attention(*own_bell).fetch_and(~std::uint32_t{asleep});
}

}  // namespace weft
