// Statuses, reasons, completions and crashes, for the entries of every framework.
#include "relay/call.hpp"

#include <fmt/format.h>
#include <mpi.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <deque>
#include <utility>

namespace weft::selftest {
namespace {

constinit const weft_host* core_services = nullptr;
constinit thread_local const Entry* running_entry = nullptr;
constinit Ledger* blame_ledger = nullptr;
/// How many of the entries that this thread is in, paused or not, are the subject's.
constinit thread_local int depth_in_subject = 0;
constinit std::array<struct sigaction, NSIG> earlier_actions{};

/// Stands in for the thread's reason during a call, to show whether the component gave one.
constexpr std::string_view no_reason = "it gave no reason";

void write_error(std::string_view text) {
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, text.data(), text.size());
}

int index_of(const Page& page) {
  return static_cast<int>(&page - blame_ledger->pages.data());
}

int one_if_subject(const Entry& entry) {
  return index_of(*entry.page) == blame_ledger->subject ? 1 : 0;
}

void record_culprit(int index) {
  int nobody = Signals::nobody;
  blame_ledger->signals.culprit.compare_exchange_strong(nobody, index);
}

/// The earlier action follows: a fault strikes again by itself, and a sent signal is sent again.
void name_crashed_entry(int number, siginfo_t* details, void* /*context*/) {
  if (const Entry* entry = running_entry) {
    // A component that works for the subject may have been given a bad pointer.
    record_culprit(depth_in_subject > 0 ? blame_ledger->subject : index_of(*entry->page));
    std::array<char, 400> line{};
    const auto end = fmt::format_to_n(line.data(), line.size(),
                                      "weft_selftest: {} {}'s '{}' crashed with SIG{}\n",
                                      entry->page->framework.view(), entry->page->name.view(),
                                      entry->tally->name.view(), sigabbrev_np(number));
    write_error({line.data(), end.out});
  }
  sigaction(number, &earlier_actions[number], nullptr);
  if (details->si_code <= 0) {
    raise(number);
  }
}

std::string status_name(weft_status status) {
  constexpr std::array names{"WEFT_OK", "WEFT_PENDING", "WEFT_RETRY", "WEFT_DECLINED"};
  return status <= WEFT_OK && status >= WEFT_DECLINED ? names[-status] : std::to_string(status);
}

bool is_legal(weft_status status, unsigned answers) {
  switch (status) {
    case WEFT_OK:
      return true;
    case WEFT_PENDING:
      return (answers & pending) != 0;
    case WEFT_RETRY:
      return (answers & retry) != 0;
    case WEFT_DECLINED:
      return (answers & (declined | declined_quietly)) != 0;
    default:
      return status > 0 && status <= MPI_ERR_LASTCODE;
  }
}

}  // namespace

/// Stands before the core's completion. It is never freed, so that a second call finds it too.
class WatchedCompletion : public weft_completion {
 public:
  WatchedCompletion(const Entry& entry, weft_completion* caller)
      : weft_completion{finish}, entry_(entry), caller_(caller) {}

  static std::deque<WatchedCompletion>& all() {
    static auto* const made = new std::deque<WatchedCompletion>;
    return *made;
  }

  void started(weft_status answer) {
    state_ = answer == WEFT_PENDING ? State::owed : State::unwanted;
    entry_.tally->owed += state_ == State::owed ? 1 : 0;
  }

  void require_called() const {
    blame_unless(state_ != State::owed, entry_, "never called its completion");
  }

 private:
  enum class State { starting, owed, unwanted, called };

  static void finish(weft_completion* self, weft_status status) {
    static_cast<WatchedCompletion*>(self)->pass_on(status);
  }

  void pass_on(weft_status status) {
    blame_unless(state_ != State::starting, entry_, "called its completion before it returned");
    blame_unless(state_ != State::unwanted, entry_,
                 "had its completion called, although it did not answer WEFT_PENDING");
    blame_unless(state_ != State::called, entry_, "had its completion called twice");
    if (!is_legal(status, entry_.rule.answers & ~(pending | retry))) {
      blame_unless(false, entry_, "completed with the illegal status " + status_name(status));
    }
    // The entries of other frameworks may wait, and so be running during progress.
    if (const Entry* now = running_entry;
        now != nullptr && now->page == entry_.page && now->page->framework.view() == "btl") {
      blame_unless(now->tally->name.view() == "progress", "ran a completion outside progress");
    }
    state_ = State::called;
    --entry_.tally->owed;
    caller_->done(caller_, status);
  }

  const Entry& entry_;
  weft_completion* caller_;
  State state_ = State::starting;
};

const weft_host& core() {
  return *core_services;
}

void meet_core(const weft_host* services) {
  if (std::exchange(core_services, services) != nullptr) {
    return;
  }
  struct sigaction action {};
  action.sa_sigaction = name_crashed_entry;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) {
    sigaction(number, &action, &earlier_actions[number]);
  }
}

Call::Call(const Entry& entry)
    : entry_(entry), outer_(std::exchange(running_entry, &entry)), answers_(entry.rule.answers) {
  ++entry_.tally->inside;
  depth_in_subject += one_if_subject(entry_);
  if (entry_.rule.answers == 0) {
    ++entry_.tally->served;
  } else if (core_services != nullptr) {
    earlier_reason_ = core().report->reason();
    core().report->fail(WEFT_OK, no_reason.data());
  }
}

Call::~Call() {
  --entry_.tally->inside;
  depth_in_subject -= one_if_subject(entry_);
  running_entry = outer_;
}

const Entry* Call::current() {
  return running_entry;
}

weft_completion* Call::pass(weft_completion* completion) {
  if (completion != nullptr) {
    completion_ = &WatchedCompletion::all().emplace_back(entry_, completion);
  } else {
    answers_ &= ~pending;
  }
  return completion_;
}

void Call::answered(weft_status status) {
  if (!is_legal(status, answers_)) {
    blame_unless(false, entry_, "answered with the illegal status " + status_name(status));
  }
  const bool has_reason = core().report->reason() != no_reason;
  if (!has_reason && (status > 0 || (status == WEFT_DECLINED && (answers_ & declined) != 0))) {
    blame_unless(false, entry_,
                 fmt::format("answered {}{} and gave no reason to 'fail'",
                             status > 0 ? "the error " : "", status_name(status)));
  }
  count_answer(*entry_.tally, status);
  if (completion_ != nullptr) {
    completion_->started(status);
  }
  if (!has_reason) {
    // The core may be tidying up after a failure that it has yet to report.
    core().report->fail(WEFT_OK, earlier_reason_.c_str());
  }
}

Call::Pause::Pause() : paused_(std::exchange(running_entry, nullptr)) {}

Call::Pause::~Pause() {
  running_entry = paused_;
}

void count_answer(Tally& tally, weft_status status) {
  if (status == WEFT_OK || status == WEFT_PENDING) {
    ++tally.served;
  } else if (status != WEFT_RETRY) {
    ++(status == WEFT_DECLINED ? tally.declined : tally.failed);
    if (const std::string_view reason = core().report->reason(); reason != no_reason) {
      tally.give_reason(reason);
    }
  }
}

void record_blame_in(Ledger& ledger) {
  blame_ledger = &ledger;
}

void accuse(const Page& page) {
  record_culprit(index_of(page));
}

void end_rank(std::string_view problem) {
  record_culprit(blame_ledger->subject);
  const bool in_job = core_services != nullptr && core().peers != nullptr;
  const std::string rank = in_job ? fmt::format("rank {}: ", core().peers->job()->self.rank) : "";
  write_error(fmt::format("weft_selftest: {}{}\n", rank, problem));
  _exit(1);
}

void blame(const Page& page, std::string_view problem) {
  if (running_entry != nullptr && running_entry->page == &page) {
    blame_unless(false, problem);
  }
  accuse(page);
  end_rank(fmt::format("{} {}", page.title(), problem));
}

void blame_exception() {
  const Page& page = *running_entry->page;
  try {
    throw;
  } catch (const std::exception& error) {
    blame(page, fmt::format("let an exception escape: {}", error.what()));
  } catch (...) {
    blame(page, "let an exception escape that is no std::exception");
  }
}

void blame_unless(bool holds, const Entry& entry, std::string_view problem) {
  if (!holds) {
    accuse(*entry.page);
    end_rank(fmt::format("{}'s '{}' {}", entry.page->title(), entry.tally->name.view(), problem));
  }
}

void require_all_completions() {
  for (const WatchedCompletion& completion : WatchedCompletion::all()) {
    completion.require_called();
  }
}

}  // namespace weft::selftest
