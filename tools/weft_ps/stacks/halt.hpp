// Getting a thread's registers in such a way that its program cannot tell.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <vector>

namespace weft::ps {

struct Registers {
  std::uint64_t program_counter = 0;
  std::uint64_t stack_pointer = 0;
  /// By DWARF's numbers. Empty unless the thread was halted.
  std::vector<std::uint64_t> all{};
};

/// DWARF's number for it, or -1 on a CPU that we do not know.
int stack_pointer_number();

/// What the kernel shows of a thread that is not running.
struct Sleep {
  Registers registers;
  /// Whether it would sleep on after a halt, and wake when it would have. A write, for one, would
  /// return early with a short count.
  bool survives_halt = false;
};

std::optional<Sleep> sleep_of(pid_t thread);

/// Returns false, with errno set, if it may not be traced. Otherwise waitpid will report its halt.
bool begin_halt(pid_t thread);
std::optional<Registers> registers_of_halted(pid_t thread);
/// `wait_status` is what waitpid reported.
void end_halt(pid_t thread, int wait_status);

}  // namespace weft::ps
