// The rank's side of the board. All that goes into a standstill is read from the layers below.
#include "p2p/waiting/long_wait.hpp"

#include <algorithm>
#include <vector>

#include "mca/report.hpp"
#include "mca/settings.hpp"
#include "observe/board.hpp"
#include "observe/held.hpp"
#include "observe/under_way.hpp"
#include "p2p/waiting/polls.hpp"
#include "p2p/waiting/statements.hpp"
#include "runtime/launcher/fatal.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/peers/news.hpp"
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
      stands_still = false;
      notice->withdraw();
    }
  }
  void report(Nanoseconds now);
  void report_poll(Nanoseconds duration, Nanoseconds now);

 private:
  void post_statement(Notice& notice, Nanoseconds now);
  bool may_end_by_itself() const;
  Standstill take_stock() const;

  std::vector<const LongWait*> waits_;
  Nanoseconds interval_ = forever;
  std::uint64_t changes_ = 0;
  std::uint64_t heartbeats_ = 0;
  /// The value of `changes_` at the last statement, and the time before which it needs no other.
  std::uint64_t stated_changes_ = 0;
  Nanoseconds next_statement_ = 0;
  bool has_stated_polls_ = false;
};

namespace {

constinit Immortal<WaitReporter> wait_reporter;

/// A lost peer, or a message that was lost with it, may stall the ranks that this one waits for.
/// They need not know of the loss, and no count of frames will balance again.
Nanoseconds patience_left(Nanoseconds idle) {
  const bool may_be_stalled = failed_peers->any() && !fault_tolerant();
  const std::int64_t seconds = may_be_stalled ? integer_setting("p2p_wait_after_loss") : 0;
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

/// The processor time of this thread, which does not grow while others have its CPU.
Nanoseconds thread_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * one_second + time.tv_nsec;
}

}  // namespace

void WaitReporter::start() {
  if (rank_board.own_notice() != nullptr) {
    interval_ = integer_setting("runtime_report_after") * millisecond;
  }
}

[[gnu::cold]] void WaitReporter::report(Nanoseconds now) {
  // A thread that is held up, as by a signal's handler, may have missed the end of its wait.
  const auto has_looked = [&](const LongWait* each) { return each->looked_after_ == heartbeats_; };
  heartbeats_ += std::ranges::all_of(waits_, has_looked) ? 1 : 0;
  if (Notice* notice = rank_board.own_notice()) {
    stands_still = true;
    if (stated_changes_ != changes_ || now >= next_statement_) {
      post_statement(*notice, now);
    }
    notice->post(take_stock());
    if (notice->condemned) {
      fatal(1, "");
    }
  }
}

void WaitReporter::report_poll(Nanoseconds duration, Nanoseconds now) {
  // What was posted of an earlier poll must give way, even to a short one.
  if ((duration >= interval_ || has_stated_polls_) && now >= next_statement_) {
    post_statement(*rank_board.own_notice(), now);
  }
}

/// A rank may have millions of requests, so the time between statements follows their cost.
[[gnu::cold]] void WaitReporter::post_statement(Notice& notice, Nanoseconds now) {
  constexpr int time_for_each_spent = 200;
  const Nanoseconds start = thread_time();
  Statement statement = take_statement({});
  statement.threads_known = false;
  has_stated_polls_ = std::ranges::any_of(statement.threads, [&](const ThreadRecord& thread) {
    return thread.activity == ThreadRecord::Activity::polls && thread.nanoseconds >= interval_;
  });
  has_stated_polls_ || !waits_.empty() ? notice.posted.write(std::move(statement))
                                       : notice.posted.withdraw();
  stated_changes_ = changes_;
  next_statement_ = now + std::max(poll_tick / 2, time_for_each_spent * (thread_time() - start));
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

Standstill WaitReporter::take_stock() const {
  Standstill standstill;
  standstill.number = changes_ + under_way.retries;
  standstill.heartbeat = heartbeats_;
  const NewsStock news_stock = take_stock_of_news();
  standstill.open_ended = may_end_by_itself() || news_stock.is_due;
  standstill.awaits_end_in_other_job = news_stock.awaits_end_in_other_job;
  standstill.deaths_heard = news_stock.deaths_heard;
  standstill.held_send = held_waits.for_sends != 0;
  standstill.held_collective = held_waits.for_collectives != 0;
  const Traffic traffic = Peer::traffic_with_all();
  standstill.frames_sent = traffic.sent_frames;
  standstill.frames_received = traffic.received_frames;
  for (const std::uint64_t other : Peer::other_jobs()) {
    standstill.other_jobs.add(other);
  }
  return standstill;
}

void start_wait_reports() {
  wait_reporter->start();
}

Nanoseconds report_interval() {
  return wait_reporter->interval();
}

void report_poll(Nanoseconds duration, Nanoseconds now) {
  wait_reporter->report_poll(duration, now);
}

LongWait::LongWait(const weft_wait& condition, const Request* request, const Awaited& awaited,
                   AwaitedRequests* requests) noexcept
    : condition_(condition),
      request_(request),
      awaited_(awaited),
      requests_(requests),
      older_(std::exchange(newest, this)),
      call_(current_call != nullptr ? current_call : "MPI"),
      notes_(call_notes),
      thread_(own_thread_id()) {}

LongWait::~LongWait() {
  note_activity();
  LongWait** link = &newest;
  while (*link != this) {
    link = &(*link)->older_;
  }
  *link = older_;
}

Nanoseconds LongWait::note_idle(Nanoseconds idle, Nanoseconds now) noexcept {
  if (since_ == 0) {
    since_ =
        requests_ != nullptr && requests_->since != 0 ? requests_->since : notes_.since(call_, now);
    if (requests_ != nullptr) {
      requests_->since = since_;
    }
  }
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
  if (!posted_) {
    wait_reporter->add(*this);
    posted_ = true;
    last_report_ = 0;
  }
  looked_after_ = wait_reporter->heartbeats();
  if (now - last_report_ >= wait_reporter->interval() / 2) {
    last_report_ = now;
    wait_reporter->report(now);
  }
}

void LongWait::withdraw() noexcept {
  posted_ = false;
  wait_reporter->remove(*this);
}

}  // namespace weft
