// The C library keeps a thread's descriptor and its initial-exec variables in one block, laid out
// alike for all threads. It tells the kernel of one place in that descriptor, the list of robust
// mutexes, so the kernel can say where any thread's block is. A thread may end at any time and take
// its block with it, so it is read as a file, where a bad address is only an error.
#include "runtime/progress/threads_in_calls.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <weft/descriptor.hpp>

#include "runtime/progress/gate.hpp"
#include "system/threads.hpp"

namespace weft {
namespace {

constexpr std::uint64_t landmark_value = 0x7765'6674'5f74'6c73;
/// Shows that a block is laid out as ours is.
[[gnu::tls_model("initial-exec")]] constinit thread_local std::uint64_t landmark = landmark_value;

/// 0 for a thread that is only starting, or that the C library did not make. Neither calls MPI.
std::optional<std::uintptr_t> robust_list_of(int thread) {
  std::uintptr_t head = 0;
  std::size_t size = 0;
  return syscall(SYS_get_robust_list, thread, &head, &size) == 0 ? std::optional(head)
                                                                 : std::nullopt;
}

class MemoryFile {
 public:
  /// Reads the variable that lies `shift` bytes from this thread's own.
  template <class Variable>
  bool read(const Variable& own, std::uintptr_t shift, Variable& copy) const {
    constexpr auto size = static_cast<ssize_t>(sizeof(std::array<Variable, 1>));
    const auto address = static_cast<off_t>(reinterpret_cast<std::uintptr_t>(&own) + shift);
    return pread(file_.get(), &copy, size, address) == size;
  }

  std::string text_at(const char* address) const {
    std::array<char, 65> text{};
    const bool has_text = address != nullptr && pread(file_.get(), text.data(), text.size() - 1,
                                                      reinterpret_cast<off_t>(address)) > 0;
    return has_text ? text.data() : "MPI";
  }

 private:
  Descriptor file_{open("/proc/thread-self/mem", O_RDONLY | O_CLOEXEC)};
};

}  // namespace

std::optional<std::vector<ThreadInCall>> threads_in_calls() {
  const std::vector<int> ids = thread_ids();
  const std::uintptr_t own_list = robust_list_of(0).value_or(0);
  // The numbers in a /proc of another PID namespace are not ours.
  if (own_list == 0 || !std::ranges::binary_search(ids, own_thread_id()) ||
      !std::ranges::binary_search(ids, getpid())) {
    return std::nullopt;
  }
  const MemoryFile memory;
  std::vector<ThreadInCall> found;
  for (const int id : ids) {
    const std::optional<std::uintptr_t> list = robust_list_of(id);
    if (list == 0) {
      continue;
    }
    const std::uintptr_t shift = list.value_or(0) - own_list;
    ThreadInCall thread{id};
    std::uint64_t mark = 0;
    if (!list || !memory.read(landmark, shift, mark) || mark != landmark_value ||
        !memory.read(current_call, shift, thread.call) ||
        !memory.read(call_notes, shift, thread.notes)) {
      return std::nullopt;
    }
    if (thread.call != nullptr || thread.notes.paused.call != nullptr) {
      thread.call_name = memory.text_at(thread.call);
      thread.paused_call_name = memory.text_at(thread.notes.paused.call);
      found.push_back(std::move(thread));
    }
  }
  // A listing can miss a thread while others end.
  return thread_ids() == ids ? std::optional(found) : std::nullopt;
}

}  // namespace weft
