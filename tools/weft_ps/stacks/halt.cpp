// ptrace, and all that depends on the kind of CPU.
#include "stacks/halt.hpp"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <iterator>
#include <sstream>

#include "ps/process_facts.hpp"

namespace weft::ps {
namespace {

/// The kernel resumes these by itself, with the time that they had left.
constexpr std::array resumed_calls{
    SYS_nanosleep, SYS_clock_nanosleep, SYS_restart_syscall, SYS_futex,         SYS_ppoll,
    SYS_pselect6,  SYS_wait4,           SYS_waitid,          SYS_rt_sigsuspend,
#ifdef SYS_poll
    SYS_poll,      SYS_select,          SYS_pause,
#endif
};

#if defined(__x86_64__) || defined(__aarch64__)
bool move_registers(__ptrace_request request, pid_t thread, user_regs_struct& registers) {
  iovec place{&registers, sizeof registers};
  return ptrace(request, thread, static_cast<long>(NT_PRSTATUS), &place) == 0;
}
#endif

#if defined(__x86_64__)

/// These survive thanks to `undo_interruption`. It would start a time limit anew, which matters
/// less to a read, where few are set, than a stack with no callers.
bool can_be_restarted(long call, const std::vector<std::string>& arguments) {
  constexpr std::size_t time_limit = 3;
  return call == SYS_read || call == SYS_accept || call == SYS_accept4 ||
         ((call == SYS_epoll_wait || call == SYS_epoll_pwait) && arguments.size() > time_limit &&
          static_cast<int>(std::strtoull(arguments[time_limit].c_str(), nullptr, 16)) < 0);
}

/// Some calls fail with EINTR after any stop, though no handler has run. The kernel's own code for
/// "again, unless a handler runs" takes its place.
void undo_interruption(pid_t thread) {
  constexpr long restart_unless_handled = 514;
  constexpr std::array failing_calls{
      SYS_epoll_wait, SYS_epoll_pwait,  SYS_epoll_pwait2, SYS_rt_sigtimedwait, SYS_semop,
      SYS_semtimedop, SYS_io_getevents, SYS_read,         SYS_readv,           SYS_recvfrom,
      SYS_recvmsg,    SYS_recvmmsg,     SYS_write,        SYS_writev,          SYS_sendto,
      SYS_sendmsg,    SYS_accept,       SYS_accept4};
  user_regs_struct registers{};
  if (move_registers(PTRACE_GETREGSET, thread, registers) &&
      static_cast<long>(registers.rax) == -EINTR &&
      std::ranges::count(failing_calls, static_cast<long>(registers.orig_rax)) != 0) {
    registers.rax = -restart_unless_handled;
    move_registers(PTRACE_SETREGSET, thread, registers);
  }
}

#else

bool can_be_restarted(long /*call*/, const std::vector<std::string>& /*arguments*/) {
  return false;
}
void undo_interruption(pid_t /*thread*/) {}

#endif

}  // namespace

int stack_pointer_number() {
#if defined(__x86_64__)
  return 7;
#elif defined(__aarch64__)
  return 31;
#else
  return -1;
#endif
}

/// The file has "running", or the call's number, its arguments and the two registers. Outside a
/// call the number is -1.
std::optional<Sleep> sleep_of(pid_t thread) {
  std::istringstream text(mpirun::proc_file(thread, "syscall"));
  const std::vector<std::string> words{std::istream_iterator<std::string>(text), {}};
  if (words.size() < 3) {
    return std::nullopt;
  }
  const long call = std::atol(words.front().c_str());
  const auto address = [&](std::size_t from_end) {
    return std::strtoull(words[words.size() - from_end].c_str(), nullptr, 16);
  };
  return Sleep{{address(1), address(2)},
               call < 0 || std::ranges::count(resumed_calls, call) != 0 ||
                   can_be_restarted(call, {words.begin() + 1, words.end()})};
}

/// Unlike PTRACE_ATTACH this sends no signal, so the thread goes on even if we die.
bool begin_halt(pid_t thread) {
  return ptrace(PTRACE_SEIZE, thread, nullptr, nullptr) == 0 &&
         ptrace(PTRACE_INTERRUPT, thread, nullptr, nullptr) == 0;
}

std::optional<Registers> registers_of_halted([[maybe_unused]] pid_t thread) {
#if defined(__x86_64__)
  if (user_regs_struct r{}; move_registers(PTRACE_GETREGSET, thread, r)) {
    return Registers{r.rip,
                     r.rsp,
                     {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8, r.r9, r.r10,
                      r.r11, r.r12, r.r13, r.r14, r.r15}};
  }
#elif defined(__aarch64__)
  if (user_regs_struct r{}; move_registers(PTRACE_GETREGSET, thread, r)) {
    Registers registers{r.pc, r.sp, {std::begin(r.regs), std::end(r.regs)}};
    registers.all.push_back(r.sp);
    return registers;
  }
#endif
  return std::nullopt;
}

void end_halt(pid_t thread, int wait_status) {
  // A signal that was about to be delivered can come before our halt, and must not be lost.
  const long signal = wait_status >> 16 == PTRACE_EVENT_STOP ? 0 : WSTOPSIG(wait_status);
  undo_interruption(thread);
  ptrace(PTRACE_DETACH, thread, nullptr, signal);
}

}  // namespace weft::ps
