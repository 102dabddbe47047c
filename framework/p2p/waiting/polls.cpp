// The threads that poll, and what they post unasked in case the job is killed.
#include "p2p/waiting/polls.hpp"

#include <algorithm>
#include <limits>

#include "observe/board.hpp"
#include "p2p/waiting/long_wait.hpp"
#include "p2p/waiting/statements.hpp"
#include "runtime/progress/gate.hpp"
#include "support/immortal.hpp"
#include "system/threads.hpp"

namespace weft {
namespace {

/// Polls that are further apart than this are no loop.
constexpr Nanoseconds longest_gap = 10 * one_second;
constexpr std::size_t most_pollers = std::numeric_limits<decltype(Request::poller)>::max();
constexpr std::size_t most_subjects = 256;
/// Of `Request::polled_since`, which thus lasts for more than a year.
constexpr Nanoseconds request_time_unit = 10 * millisecond;

struct Subject {
  PollSubject key;
  std::vector<WaitRecord> awaited;
  Nanoseconds since;
  Nanoseconds last;
};

/// One thread's polls with one call.
struct Poller {
  int thread = 0;
  const char* call = nullptr;
  Nanoseconds since = 0;
  Nanoseconds last = 0;
  /// The pause before the last burst of noted polls.
  Nanoseconds gap = 0;
  std::vector<Subject> subjects{};

  /// For how long it counts as polling for something after it last did.
  Nanoseconds memory() const { return std::max(3 * poll_tick, 2 * gap); }
  bool polls_at(Nanoseconds now) const { return now - last <= memory(); }
};

struct Polls {
  /// A request names its poller by its index here, plus one.
  std::vector<Poller> pollers;
  /// The time from which requests count theirs.
  Nanoseconds origin = 0;
};
constinit Immortal<Polls> polls;

/// Null if there is no room for it.
Poller* own_poller(Nanoseconds now) {
  std::vector<Poller>& all = polls->pollers;
  const int thread = own_thread_id();
  auto own = std::ranges::find_if(
      all, [&](const Poller& each) { return each.thread == thread && each.call == current_call; });
  if (own == all.end() && all.size() == most_pollers) {
    own = std::ranges::find_if(all,
                               [&](const Poller& each) { return now - each.last > longest_gap; });
  }
  if (own == all.end() && all.size() == most_pollers) {
    return nullptr;
  }
  Poller& poller = own != all.end() ? *own : all.emplace_back();
  if (poller.call == nullptr || now - poller.last > longest_gap) {
    poller = {thread, current_call, now, now};
  }
  poller.gap = now - poller.last > poll_tick / 2 ? now - poller.last : poller.gap;
  poller.last = now;
  return &poller;
}

/// `note` takes this thread's poller and the time, and returns since when it has polled in vain.
template <class Note>
void sample(Note note) noexcept {
  poll_watch.count_samples(1);
  try {
    const Nanoseconds now = monotonic_time();
    Poller* poller = own_poller(now);
    if (poller == nullptr) {
      return;
    }
    const Nanoseconds since = note(*poller, now);
    poll_watch.ends_at = std::max(poll_watch.ends_at.load(), now + poller->memory());
    if (!poll_watch.ticking.exchange(true)) {
      rank_board.own_notice()->ring();
    }
    report_poll(now - since, now);
  } catch (const std::exception&) {
    return;  // With no memory for the note, the poll goes unseen.
  }
}

Nanoseconds first_poll_of(const Request& request) {
  return polls->origin + request.polled_since * request_time_unit;
}

bool has_settled(const Poller& poller, std::span<const ThreadRecord> threads) {
  return std::ranges::any_of(threads, [&](const ThreadRecord& each) {
    return each.id == poller.thread && each.activity == ThreadRecord::Activity::waits &&
           each.nanoseconds >= std::min(poll_tick, report_interval());
  });
}

}  // namespace

[[gnu::cold]] void note_poll(const AwaitedRequests& requests) noexcept {
  sample([&](Poller& poller, Nanoseconds now) {
    const std::vector<const Request*> all = requests.all();
    poll_watch.count_samples(all.size());
    polls->origin = polls->origin != 0 ? polls->origin : now;
    Nanoseconds since = now;
    for (const Request* request : all) {
      if (request->poller == 0) {
        request->polled_since = (now - polls->origin) / request_time_unit;
      }
      request->poller = &poller - polls->pollers.data() + 1;
      since = std::min(since, first_poll_of(*request));
    }
    return std::max(since, poller.since);
  });
}

[[gnu::cold]] void note_poll(PollSubject subject, const PollRecords& awaited) noexcept {
  sample([&](Poller& poller, Nanoseconds now) {
    std::vector<Subject>& all = poller.subjects;
    auto known = std::ranges::find(all, subject, &Subject::key);
    if (known == all.end()) {
      std::erase_if(all, [&](const Subject& each) { return now - each.last > longest_gap; });
      if (all.size() == most_subjects) {
        all.erase(std::ranges::min_element(all, {}, &Subject::last));
      }
      known = all.insert(all.end(), {subject, {}, now, now});
    }
    known->since = now - known->last > longest_gap ? now : known->since;
    known->awaited = awaited();
    poll_watch.count_samples(known->awaited.size());
    known->last = now;
    return known->since;
  });
}

void note_poll_ended(PollSubject subject) noexcept {
  for (Poller& poller : polls->pollers) {
    for (Subject& each : poller.subjects) {
      // It keeps its place, as a program is likely to poll for it again.
      each.last = each.key == subject ? 0 : each.last;
    }
  }
}

[[gnu::cold]] void record_polls(std::span<const Request* const> held, Nanoseconds now,
                                RequestSet& listed, std::vector<ThreadRecord>& threads) {
  for (std::size_t index = 0; index < polls->pollers.size(); ++index) {
    const Poller& poller = polls->pollers[index];
    if (!poller.polls_at(now) || has_settled(poller, threads)) {
      continue;
    }
    Folding awaited;
    Nanoseconds since = now;
    for (const Subject& subject : poller.subjects) {
      if (now - subject.last <= poller.memory()) {
        std::ranges::for_each(subject.awaited, [&](const WaitRecord& each) { awaited.add(each); });
        since = std::min(since, subject.since);
        listed.insert(static_cast<const Request*>(subject.key.object()));
      }
    }
    for (const Request* request : held) {
      if (request->poller != index + 1) {
        continue;
      }
      for (const Request* part : active_parts(*request)) {
        if (listed.insert(part).second) {
          awaited.add(record_request(*part));
          since = std::min(since, first_poll_of(*request));
        }
      }
    }
    if (Batches batches = awaited.batches(); !batches.empty()) {
      threads.push_back({.activity = ThreadRecord::Activity::polls,
                         .call = std::string_view(poller.call),
                         .awaited = std::move(batches),
                         .nanoseconds = now - std::max(since, poller.since),
                         .id = poller.thread});
    }
  }
}

}  // namespace weft
