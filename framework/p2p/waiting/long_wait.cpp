// The rank's side of the board. All that goes into a standstill is read from the layers below.
#include "p2p/waiting/long_wait.hpp"

#include <unistd.h>

#include <algorithm>
#include <vector>

#include "mca/report.hpp"
#include "mca/settings.hpp"
#include "observe/board.hpp"
#include "observe/pending_connections.hpp"
#include "observe/under_way.hpp"
#include "observe/words.hpp"
#include "p2p/waiting/directory.hpp"
#include "p2p/waiting/records.hpp"
#include "runtime/launcher/fatal.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/peers/peer.hpp"
#include "runtime/progress/errands.hpp"
#include "runtime/progress/hooks.hpp"
#include "runtime/progress/set_up.hpp"
#include "support/immortal.hpp"
#include "system/threads.hpp"

namespace weft {

/// The long waits of all threads, and this rank's reports on them.
class WaitReporter {
 public:
  void start();
  Nanoseconds interval() const { return interval_; }
  std::uint64_t heartbeats() const { return heartbeats_; }

  void add(const LongWait& wait) {
    waits_.push_back(&wait);
    ++changes_;
  }
  void remove(const LongWait& wait) noexcept {
    std::erase(waits_, &wait);
    ++changes_;
    if (Notice* notice = rank_board.own_notice()) {
      notice->withdraw();
    }
  }
  void report();

 private:
  bool may_end_by_itself() const;
  void take_stock(Standstill& standstill) const;

  std::vector<const LongWait*> waits_;
  Nanoseconds interval_ = forever;
  std::uint64_t changes_ = 0;
  std::uint64_t heartbeats_ = 0;
  /// 0 unless this rank has yet to say, before a time limit ends it, what it waits for.
  std::time_t deadline_ = 0;
};

namespace {

constinit Immortal<WaitReporter> wait_reporter;

/// A lost peer, or a message that was lost with it, may stall the ranks that this one waits for.
/// They need not know of the loss, and no count of frames will balance again.
Nanoseconds patience_left(Nanoseconds idle) {
  const std::int64_t seconds = failed_peers->any() ? integer_setting("p2p_wait_after_loss") : 0;
  if (seconds == 0) {
    return forever;
  }
  const Nanoseconds patience = seconds * one_second;
  if (idle >= patience) {
    fatal(WEFT_ERR_PROC_ABORTED,
          fmt::format("{} has waited for {} s (p2p_wait_after_loss), having {}",
                      current_call != nullptr ? current_call : "MPI", seconds,
                      *failed_peers->all().front()->failure()));
  }
  return patience - idle;
}

}  // namespace

void WaitReporter::start() {
  if (const char* address = job().has_launcher ? std::getenv(board_variable) : nullptr) {
    rank_board.open(address, job().rank(), job().ranks);
    if (Notice* notice = rank_board.own_notice(); notice != nullptr && job().launcher_pid != 0) {
      notice->pid = getpid();
    }
  } else if (const char* deadline = std::getenv(deadline_variable)) {
    deadline_ = std::atoll(deadline);
  }
  if (rank_board.own_notice() != nullptr || deadline_ != 0) {
    interval_ = integer_setting("runtime_report_after") * millisecond;
  }
}

void WaitReporter::report() {
  // A thread that is held up, as by a signal's handler, may have missed the end of its wait.
  const auto has_looked = [&](const LongWait* each) { return each->looked_after_ == heartbeats_; };
  heartbeats_ += std::ranges::all_of(waits_, has_looked) ? 1 : 0;
  // It is too large for the stacks of some programs' threads.
  const auto standstill = std::make_unique<Standstill>();
  take_stock(*standstill);
  if (Notice* notice = rank_board.own_notice()) {
    notice->post(*standstill);
  }
  if (deadline_ != 0 && std::time(nullptr) >= deadline_ - 1) {
    deadline_ = 0;
    warn("at the time limit, it " + waits_in_words(*standstill));
  }
}

/// Whether anything but another rank may yet end one of the waits.
bool WaitReporter::may_end_by_itself() const {
  // Below MPI_THREAD_MULTIPLE, no thread may call MPI while one is inside.
  bool threads_matter = gate_mode == GateMode::locked;
  for (const LongWait* each : waits_) {
    if (each->condition_.open_ended != 0) {
      return true;
    }
    threads_matter |= each->awaited_.enders == Enders::any_thread;
  }
  // A thread that is starting a library has the signal mask of that library's threads.
  return under_way.transfers != 0 || under_way.output_holds != 0 || hooks_have_work() ||
         errands.any() || setting_up() ||
         (threads_matter && count_program_threads() != waits_.size());
}

void WaitReporter::take_stock(Standstill& standstill) const {
  standstill.number = changes_ + under_way.retries;
  standstill.heartbeat = heartbeats_;
  standstill.open_ended = may_end_by_itself();
  const Traffic traffic = Peer::traffic_with_all();
  standstill.frames_sent = traffic.sent_frames;
  standstill.frames_received = traffic.received_frames;
  for (const std::uint64_t other : Peer::other_jobs()) {
    standstill.other_jobs.add(other);
  }
  for (const LongWait* each : waits_) {
    standstill.waits.add(each->record());
  }
  record_unmatched(standstill);
  for (const ConnectionRecord& connection : pending_connections->all()) {
    standstill.pending_connections.add(connection);
  }
}

void start_wait_reports() {
  wait_reporter->start();
}

Nanoseconds LongWait::note_idle(Nanoseconds idle, Nanoseconds now) noexcept {
  return std::min(or_fatal([&] { return patience_left(idle); }), report_if_long(idle, now));
}

Nanoseconds LongWait::report_if_long(Nanoseconds idle, Nanoseconds now) noexcept {
  const Nanoseconds interval = wait_reporter->interval();
  if (idle < interval) {
    return interval == forever ? forever : interval - idle;
  }
  try {
    report(now);
  } catch (const std::exception&) {
    // With no memory for a report there is no verdict, and the wait goes on.
    note_activity();
  }
  return interval;
}

void LongWait::report(Nanoseconds now) {
  if (call_ == nullptr) {
    wait_reporter->add(*this);
    call_ = current_call != nullptr ? current_call : "MPI";
    notes_ = call_notes;
    last_report_ = 0;
  }
  looked_after_ = wait_reporter->heartbeats();
  if (now - last_report_ >= wait_reporter->interval() / 2) {
    last_report_ = now;
    wait_reporter->report();
  }
}

void LongWait::withdraw() noexcept {
  call_ = nullptr;
  wait_reporter->remove(*this);
}

WaitRecord LongWait::record() const {
  WaitRecord record = request_ != nullptr ? record_request(*request_) : record_condition(awaited_);
  record.unconnected =
      record.kind == WaitRecord::Kind::send && pending_connections->any_to(record.peer);
  record.call = std::string_view(call_);
  if (record.what.view().empty()) {
    record.what = std::string_view(condition_.what != nullptr ? condition_.what : "something");
  }
  if (record.kind == WaitRecord::Kind::send || record.kind == WaitRecord::Kind::receive) {
    return record;
  }
  if (const Owner* communicator = notes_.collective_call == call_
                                      ? context_directory->find(notes_.collective_context)
                                      : nullptr) {
    record.kind = WaitRecord::Kind::collective;
    record.object = communicator->record();
  }
  record.needs_whole_job =
      notes_.finalizing_call == call_ ||
      (record.kind == WaitRecord::Kind::collective && record.object.ranks == job().ranks);
  return record;
}

}  // namespace weft
