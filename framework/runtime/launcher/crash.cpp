// The handler for fatal signals. It allocates nothing from malloc, and takes no lock of ours.
#include "runtime/launcher/crash.hpp"

#include <backtrace.h>
#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "mca/profile_settings.hpp"
#include "observe/board.hpp"
#include "runtime/collector/collector.hpp"
#include "runtime/launcher/halting.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/launcher/launcher.hpp"
#include "runtime/launcher/recovery.hpp"
#include "runtime/progress/gate.hpp"

namespace weft {
namespace {

constexpr std::array fatal_signals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
constexpr int most_frames = 24;

struct CrashHandler {
  /// A forked child inherits the handler, and reports nothing.
  pid_t process = 0;
  bool has_collector = false;
  bool is_outlived = false;  ///< Whether the job goes on after this process's death.
  /// How a report that this rank prints begins.
  std::array<char, 160> heading{};
  std::atomic_flag crashing;
  /// By signal: what was to happen before we took it.
  std::array<struct sigaction, NSIG> earlier_actions{};
  /// The handler runs here after the main thread's stack has overflowed.
  alignas(64) std::array<char, 256 << 10> spare_stack{};
};
constinit CrashHandler crash_handler;

/// Only mpirun knows how a rank died, and adds the report to that news. Under other launchers the
/// rank prints it.
Notice* notice_for_crash() {
  return crash_handler.has_collector ? nullptr : rank_board.own_notice();
}

/// Each piece is published at once, as what the program has overwritten may crash the next step.
class CrashReport {
 public:
  template <class... Arguments>
  void add(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    char* const piece = text_.data() + size_;
    const char* const end = fmt::format_to_n(piece, text_.size() - 1 - size_, format,
                                             std::forward<Arguments>(arguments)...)
                                .out;
    size_ += end - piece;
    if (notice_ == nullptr) {
      [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, piece, end - piece);
    }
  }

  /// Leaves out the frames up to the one to which the handler returns.
  void add_backtrace(const void* handlers_caller) {
    last_left_out_ = reinterpret_cast<std::uintptr_t>(handlers_caller) - 1;
    symbols_ = backtrace_create_state(nullptr, 0, ignore, nullptr);
    backtrace_full(symbols_, 0, add_frame, ignore, this);
  }

 private:
  static void ignore(void* /*report*/, const char* /*problem*/, int /*number*/) {}

  static int add_frame(void* self, std::uintptr_t address, const char* file, int line,
                       const char* function) {
    auto& report = *static_cast<CrashReport*>(self);
    if (!report.shows_frames_) {
      report.shows_frames_ = address == report.last_left_out_;
      return 0;
    }
    Dl_info module{};
    if (dladdr(reinterpret_cast<void*>(address), &module) == 0) {
      return 0;
    }
    if (function == nullptr) {
      function = module.dli_sname;
      const auto take_name = [](void* name, std::uintptr_t, const char* symbol, std::uintptr_t,
                                std::uintptr_t) {
        if (symbol != nullptr) {
          *static_cast<const char**>(name) = symbol;
        }
      };
      backtrace_syminfo(report.symbols_, address, take_name, ignore, &function);
    }
    report.add("\n    #{} {}", report.frames_++, function != nullptr ? function : "?");
    if (file != nullptr) {
      report.add(" at {}:{}", file, line);
    } else {
      report.add(" in {}+{:#x}", module.dli_fname,
                 address - reinterpret_cast<std::uintptr_t>(module.dli_fbase));
    }
    return report.frames_ == most_frames ||
                   (function != nullptr && std::strcmp(function, "main") == 0)
               ? 1
               : 0;
  }

  Notice* notice_ = notice_for_crash();
  decltype(Notice::crash) own_text_{};
  decltype(Notice::crash)& text_ = notice_ != nullptr ? notice_->crash : own_text_;
  std::uintptr_t last_left_out_ = 0;
  bool shows_frames_ = false;
  std::size_t size_ = 0;
  int frames_ = 0;
  backtrace_state* symbols_ = nullptr;
};

/// A call that sleeps has let go of `current_call`. So has one that runs the program's function,
/// but that is not MPI's code.
const char* interrupted_call() {
  const CallNotes::Paused& paused = call_notes.paused;
  return current_call != nullptr || paused.why == Pause::users_function ? current_call
                                                                        : paused.call;
}

void report_crash(int number, const siginfo_t& details, const void* handlers_caller) {
  CrashReport report;
  if (notice_for_crash() == nullptr) {
    report.add("{} SIG{}", crash_handler.heading.data(), sigabbrev_np(number));
  }
  const char* call = interrupted_call();
  report.add("\n  on {}, {}{}", job().host_name, call != nullptr ? "inside " : "outside MPI",
             call != nullptr ? call : "");
  if (details.si_code > 0 && (number == SIGSEGV || number == SIGBUS)) {
    report.add(", touching the address {}", details.si_addr);
  }
  report.add_backtrace(handlers_caller);
  if (notice_for_crash() == nullptr) {
    report.add("\n");
  }
}

/// gfortran's library takes these signals in every Fortran program, only to print and die.
bool is_left_to_us(const struct sigaction& action) {
  Dl_info module{};
  return action.sa_handler == SIG_DFL ||
         (dladdr(reinterpret_cast<void*>(action.sa_handler), &module) != 0 &&
          std::strstr(module.dli_fname, "libgfortran") != nullptr);
}

void on_fatal_signal(int number, siginfo_t* details, void* context);

void tell_warden_of_crash() {
  if (struct sigaction action{}; sigaction(SIGSEGV, nullptr, &action) != 0 ||
                                 action.sa_sigaction != on_fatal_signal || !halt_other_threads()) {
    return;
  }
  if (crash_handler.has_collector) {
    collector::announce(collector::Word::halted);
  } else if (Notice* notice = rank_board.own_notice();
             notice != nullptr && job().launcher_pid != 0) {
    notice->halted = true;
    kill(job().launcher_pid, SIGCHLD);
  }
}

/// The signal's earlier action follows, so a core file shows the place of the fault.
void on_fatal_signal(int number, siginfo_t* details, void* /*context*/) {
  if (getpid() == crash_handler.process) {
    if (crash_handler.crashing.test_and_set()) {
      // Another thread is writing the report, and will end the process.
      stay_halted();
    } else if (crash_handler.is_outlived) {
      tell_warden_of_crash();
      report_crash(number, *details, __builtin_return_address(0));
    } else {
      report_crash(number, *details, __builtin_return_address(0));
      collector::announce(collector::Word::failing);
    }
  }
  // The first process of a PID namespace dies only of a fault, and not of a signal that is sent.
  if (getpid() == 1 && details->si_code <= 0) {
    _exit(128 + number);
  }
  sigaction(number, &crash_handler.earlier_actions[number], nullptr);
  raise(number);
}

/// A scheduler's SIGTERM may reach the ranks alone, and what they leave behind is killed with them.
/// So the rank stays until the root has its profile. This stands in for SIG_DFL, and so ends the
/// process even when a later handler of the program's calls it.
void on_termination(int /*number*/) {
  collector::announce(collector::Word::terminated);
  std::signal(SIGTERM, SIG_DFL);
  raise(SIGTERM);
  sigset_t termination;
  sigemptyset(&termination);
  sigaddset(&termination, SIGTERM);
  pthread_sigmask(SIG_UNBLOCK, &termination, nullptr);
}

void replace_termination_handler(void (*present)(int), void (*wanted)(int)) {
  if (struct sigaction action{};
      sigaction(SIGTERM, nullptr, &action) == 0 && action.sa_handler == present) {
    std::signal(SIGTERM, wanted);
  }
}

}  // namespace

void start_crash_reports() {
  crash_handler.process = getpid();
  crash_handler.has_collector = collector::is_joined();
  crash_handler.is_outlived = launcher::outlives_deaths();
  // A warden that has heard of the crash leaves it to the report to name the death.
  const std::string who =
      launcher::is_prrte() ? launcher::rank_and_job() : fmt::format("rank {}", job().rank());
  const std::string heading =
      launcher::prrte_recovers() ? fmt::format("weft: {} on {} was killed by", who, job().host_name)
                                 : fmt::format("weft: {} got", who);
  heading.copy(crash_handler.heading.data(), crash_handler.heading.size() - 1);
  // Programs can tell a handler from SIG_DFL, so only one that asks for a profile gets it. The
  // first process of a PID namespace does not die of SIGTERM.
  if (crash_handler.has_collector && profile_is_wanted() && getpid() != 1 &&
      !crash_handler.is_outlived) {
    replace_termination_handler(SIG_DFL, on_termination);
  }
  if (stack_t stack{}; sigaltstack(nullptr, &stack) == 0 && stack.ss_flags == SS_DISABLE) {
    stack = {.ss_sp = crash_handler.spare_stack.data(),
             .ss_size = crash_handler.spare_stack.size()};
    sigaltstack(&stack, nullptr);
  }
  for (const int number : fatal_signals) {
    if (struct sigaction action{};
        sigaction(number, nullptr, &action) == 0 && is_left_to_us(action)) {
      crash_handler.earlier_actions[number] = action;
      action.sa_sigaction = on_fatal_signal;
      action.sa_flags = SA_SIGINFO | SA_ONSTACK;
      sigaction(number, &action, nullptr);
    }
  }
}

void stop_crash_reports() {
  replace_termination_handler(on_termination, SIG_DFL);
  for (const int number : fatal_signals) {
    if (struct sigaction action{};
        sigaction(number, nullptr, &action) == 0 && action.sa_sigaction == on_fatal_signal) {
      sigaction(number, &crash_handler.earlier_actions[number], nullptr);
    }
  }
}

}  // namespace weft
