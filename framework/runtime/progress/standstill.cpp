// The rank's side of the board.
#include "runtime/progress/standstill.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <vector>
#include <weft/descriptor.hpp>

#include "mca/report.hpp"
#include "mca/settings.hpp"
#include "observe/board_address.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/progress/errands.hpp"
#include "runtime/progress/gate.hpp"
#include "runtime/progress/hooks.hpp"
#include "runtime/progress/set_up.hpp"
#include "support/immortal.hpp"
#include "system/threads.hpp"

namespace weft {
namespace {

constinit Immortal<std::vector<const LongWait*>> long_waits;
constinit StandstillWriter standstill_writer = nullptr;
constinit Nanoseconds report_interval = forever;
constinit std::uint64_t standstills = 0;
constinit std::uint64_t heartbeats = 0;
/// 0 unless this rank has yet to say, before a time limit ends it, what it waits for.
constinit std::time_t job_deadline = 0;

void post_notice(const Standstill& standstill) {
  if (own_notice != nullptr) {
    own_notice->edition.fetch_add(1);
    own_notice->standstill = standstill;
    own_notice->edition.fetch_add(1);
  }
}

/// Whether anything but another rank may yet end one of the waits.
bool may_end_by_itself() {
  // Below MPI_THREAD_MULTIPLE, no thread may call MPI while one is inside.
  bool threads_matter = gate_mode == GateMode::locked;
  for (const LongWait* each : *long_waits) {
    if (each->wait.open_ended != 0) {
      return true;
    }
    threads_matter |= each->enders == Enders::any_thread;
  }
  // A thread that is starting a library has the signal mask of that library's threads.
  return transfers_under_way != 0 || hooks_have_work() || first_errand != nullptr || setting_up() ||
         (threads_matter && count_program_threads() != long_waits->size());
}

void report_standstill() {
  // A thread that is held up, as by a signal's handler, may have missed the end of its wait.
  const auto has_looked = [](const LongWait* each) { return each->looked_after == heartbeats; };
  heartbeats += std::all_of(long_waits->begin(), long_waits->end(), has_looked) ? 1 : 0;
  Standstill standstill{
      .number = standstills, .heartbeat = heartbeats, .open_ended = may_end_by_itself()};
  standstill_writer(*long_waits, standstill);
  post_notice(standstill);
  if (job_deadline != 0 && std::time(nullptr) >= job_deadline - 1) {
    job_deadline = 0;
    warn(fmt::format("at the time limit, it {}", standstill.waiting.data()));
  }
}

}  // namespace

void note_retry() {
  ++standstills;
}

Nanoseconds LongWait::note_idle(Nanoseconds idle, Nanoseconds now) noexcept {
  if (idle < report_interval) {
    return report_interval == forever ? forever : report_interval - idle;
  }
  try {
    report(now);
  } catch (const std::exception&) {
    // With no memory for a report there is no verdict, and the wait goes on.
    note_activity();
  }
  return report_interval;
}

void LongWait::report(Nanoseconds now) {
  if (call == nullptr) {
    long_waits->push_back(this);
    call = current_call != nullptr ? current_call : "MPI";
    collective = latest_collective;
    ++standstills;
  }
  looked_after = heartbeats;
  if (now - last_report_ >= report_interval / 2) {
    last_report_ = now;
    report_standstill();
  }
}

void LongWait::withdraw() {
  call = nullptr;
  last_report_ = 0;
  std::erase(*long_waits, this);
  ++standstills;
  post_notice({});
}

bool rank_has_ended(int rank) {
  return own_notice != nullptr && own_notice[rank - job().rank()].ended.load();
}

void start_standstill_reports(StandstillWriter writer) {
  standstill_writer = writer;
  if (const char* address = job().has_launcher ? std::getenv(board_variable) : nullptr) {
    const Descriptor board = open_board(address);
    void* memory = mmap(nullptr, job().ranks * sizeof(Notice), PROT_READ | PROT_WRITE, MAP_SHARED,
                        board.get(), 0);
    own_notice = memory != MAP_FAILED ? static_cast<Notice*>(memory) + job().rank() : nullptr;
  } else if (const char* deadline = std::getenv(deadline_variable)) {
    job_deadline = std::atoll(deadline);
  }
  if (own_notice != nullptr || job_deadline != 0) {
    report_interval = integer_setting("runtime_report_after") * millisecond;
  }
}

}  // namespace weft
