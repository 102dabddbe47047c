// Sleeping on the notice's bell, and what it may ring for: a question, a first poll, or the end.
#include "p2p/waiting/answering.hpp"

#include <pthread.h>

#include <optional>
#include <thread>
#include <weft/library_start.hpp>

#include "observe/board.hpp"
#include "p2p/waiting/long_wait.hpp"
#include "p2p/waiting/polls.hpp"
#include "p2p/waiting/statements.hpp"
#include "runtime/progress/hooks.hpp"
#include "runtime/progress/visit.hpp"

namespace weft {
namespace {

constexpr Nanoseconds patience_at_gate = 200 * millisecond;
/// Enough for a program that polls without a pause to show what it polls for now.
constexpr std::chrono::milliseconds time_to_poll{2};

struct Answerer {
  std::optional<pthread_t> thread;
  std::atomic<bool> ending = false;
};
constinit Answerer answerer;

Statement look_at_rank() {
  if (poll_watch.ticking) {
    poll_watch.take_samples();
    std::this_thread::sleep_for(time_to_poll);
  }
  const Visit visit(patience_at_gate);
  std::optional<std::vector<ThreadInCall>> threads;
  for (int attempt = 0; attempt < 3 && !threads; ++attempt) {
    threads = threads_in_calls();
  }
  const std::span<const ThreadInCall> seen = threads ? *threads : std::span<const ThreadInCall>();
  // A hook that lets go of the gate may have left its work half done.
  Statement statement =
      visit.is_in() && !in_hook() ? take_statement(seen) : statement_of_calls(seen);
  statement.threads_known = threads.has_value();
  return statement;
}

void answer(Notice& notice, std::uint32_t question) {
  try {
    notice.answer.write(look_at_rank());
  } catch (const std::exception&) {
    notice.answer.withdraw();
  }
  notice.answered = question;
}

/// A poll that is noted after `ticking` has been cleared sets it again, and rings.
void tick(Notice& notice, Nanoseconds now) {
  if (now > poll_watch.ends_at) {
    poll_watch.ticking = false;
    if (!stands_still) {
      notice.posted.withdraw();
    }
  }
  poll_watch.take_samples();
}

[[gnu::cold]] void listen_on(Notice& notice) {
  Nanoseconds next_tick = forever;
  for (std::uint32_t rings = notice.bell; !answerer.ending; rings = notice.bell) {
    if (const std::uint32_t question = notice.asked; question != notice.answered) {
      answer(notice, question);
    }
    const Nanoseconds now = monotonic_time();
    if (now >= next_tick) {
      tick(notice, now);
      next_tick = forever;
    }
    if (next_tick == forever && poll_watch.ticking) {
      next_tick = now + poll_tick;
    }
    futex_wait(&notice.bell, rings, next_tick == forever ? forever : next_tick - now);
  }
}

/// The default stack may be tiny or huge. It is the last resort, for a program whose thread-local
/// variables need more room than we ask for.
bool start_thread(pthread_t& thread, Notice& notice) {
  const auto body = [](void* given) -> void* {
    listen_on(*static_cast<Notice*>(given));
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, RoomyThreads::stack_size);
  const LibrarySignals signals;
  const bool started = pthread_create(&thread, &attributes, body, &notice) == 0 ||
                       pthread_create(&thread, nullptr, body, &notice) == 0;
  pthread_attr_destroy(&attributes);
  return started;
}

}  // namespace

void start_answering() {
  Notice* notice = rank_board.own_notice();
  if (notice == nullptr || answerer.thread) {
    return;
  }
  prepare_for_visits();
  pthread_t thread{};
  answerer.ending = false;
  if (!start_thread(thread, *notice)) {
    notice->hearing = Notice::Hearing::no_thread;
    return;
  }
  pthread_setname_np(thread, "weft answers");
  answerer.thread = thread;
  notice->hearing = Notice::Hearing::listening;
  poll_watch.take_samples();
}

void stop_answering() {
  if (!answerer.thread) {
    return;
  }
  Notice& notice = *rank_board.own_notice();
  notice.hearing = Notice::Hearing::unready;
  answerer.ending = true;
  notice.ring();
  pthread_join(*std::exchange(answerer.thread, std::nullopt), nullptr);
  poll_watch.samples = 0;
  poll_watch.ticking = false;
  if (!stands_still) {
    notice.posted.withdraw();
  }
}

}  // namespace weft
