// The hook that reads the inbox, and the list of watched processes.
#include "runtime/peers/news.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <weft/plugin.hpp>

#include "observe/board.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/launcher/warden.hpp"
#include "runtime/progress/progress.hpp"
#include "runtime/progress/sleep.hpp"

namespace weft {
namespace {

constexpr Nanoseconds patience_for_warden = 3 * one_second;

int poll_news(weft_progress_hook* hook);
int arm_news(weft_progress_hook* hook);

struct News {
  NewsReaders readers{};
  weft_progress_hook hook{.poll = poll_news, .arm = arm_news, .descriptor = -1};
  bool is_hooked = false;
  /// When to ask the warden about each watched process, or `forever` once it has been asked.
  std::map<ProcessKey, Nanoseconds> watched;
  /// When to stop waiting for its word on each denounced one.
  std::map<ProcessKey, Nanoseconds> accused;
  /// The earliest of all those times.
  Nanoseconds next_time = forever;
  std::set<ProcessKey> deaths_heard;
};
Immortal<News> news;

void keep_hook_if_needed() {
  const bool is_needed = fault_tolerant() || !news->watched.empty();
  if (std::exchange(news->is_hooked, is_needed) != is_needed) {
    is_needed ? add_watch(news->hook) : remove_hook(news->hook);
  }
}

void close_accusation(ProcessKey process) {
  if (news->accused.erase(process) != 0 && news->accused.empty()) {
    news->next_time = 0;
    news->readers.review();
  }
}

void act_on(const launcher::Tidings& tidings) {
  const Fate& fate = tidings.fate;
  if (fate.kind == Fate::Kind::died && tidings.is_from_warden) {
    news->deaths_heard.insert(key_of(fate.process));
  }
  if (same_process(fate.process, job().self)) {
    return;
  }
  const Ref<Peer> peer = Peer::find(fate.process);
  // PRRTE sees only the process that it started, which may be a script, and the warden only those
  // that have come to a collector.
  if (tidings.is_from_warden) {
    news->watched.erase(key_of(fate.process));
    close_accusation(key_of(fate.process));
  } else {
    denounce(*peer, "the launcher has taken it for dead");
  }
  if (fate.kind == Fate::Kind::ended) {
    news->readers.note_end(*peer);
  } else if (fate.kind == Fate::Kind::died) {
    news->readers.note_death(*peer, fate.how);
  }
}

void do_what_is_due() {
  const Nanoseconds now = monotonic_time();
  if (now < news->next_time) {
    return;
  }
  for (const auto& [key, time] : std::map(news->accused)) {
    if (time <= now) {
      close_accusation(key);
    }
  }
  news->next_time = forever;
  for (const auto& [key, time] : news->accused) {
    news->next_time = std::min(news->next_time, time);
  }
  for (auto& [key, time] : news->watched) {
    if (time <= now) {
      time = forever;
      launcher::plead({Plea::Kind::watch, {{key.first, key.second}}});
    }
    news->next_time = std::min(news->next_time, time);
  }
}

[[gnu::cold, gnu::noinline]] int attend_to_news() {
  return or_fatal([] {
    do_what_is_due();
    if (!launcher::tidings_await) {
      return 0;
    }
    std::ranges::for_each(launcher::take_tidings(), act_on);
    keep_hook_if_needed();
    return 1;
  });
}

int poll_news(weft_progress_hook* /*hook*/) {
  if (launcher::tidings_await.load(std::memory_order_relaxed) || news->next_time != forever)
      [[unlikely]] {
    return attend_to_news();
  }
  return 0;
}

int arm_news(weft_progress_hook* /*hook*/) {
  if (news->next_time != forever) {
    sleep_briefly(news->next_time - monotonic_time());
  }
  return launcher::tidings_await ? 0 : 1;
}

}  // namespace

void start_news(NewsReaders readers) {
  news->readers = readers;
  launcher::wake_for_tidings();
  keep_hook_if_needed();
}

void resume_news() {
  launcher::listen_for_deaths();
  for (auto& [key, time] : news->watched) {
    news->next_time = time = 0;
  }
}

void watch_for_end(Peer& peer, Nanoseconds delay) {
  if (peer.failure() != nullptr) {
    return;
  }
  const auto [entry, is_new] = news->watched.emplace(key_of(peer.name()), 0);
  if (Nanoseconds& time = entry->second; is_new || (time != forever && delay == 0)) {
    time = monotonic_time() + delay;
    news->next_time = std::min(news->next_time, time);
    sleepers_have_news = true;
    keep_hook_if_needed();
  }
}

void denounce(const Peer& peer, std::string_view reason) {
  const ProcessKey key = key_of(peer.name());
  if (fault_tolerant() && peer.failure() == nullptr && !news->deaths_heard.contains(key) &&
      launcher::plead({Plea::Kind::suspect, {peer.name()}, std::string(reason)})) {
    const Nanoseconds deadline = monotonic_time() + patience_for_warden;
    news->accused.emplace(key, deadline);
    news->next_time = std::min(news->next_time, deadline);
  }
}

bool accusation_is_open() {
  return !news->accused.empty();
}

NewsStock take_stock_of_news() {
  NewsStock stock{.is_due = launcher::tidings_await || news->next_time != forever,
                  .deaths_heard = news->deaths_heard.size()};
  // A peer that has failed only here may be alive, and still count its frames.
  stock.is_due |=
      fault_tolerant() && std::ranges::any_of(failed_peers->all(), [](const auto& peer) {
        return !news->deaths_heard.contains(key_of(peer->name())) && !peer->has_ended();
      });
  for (const auto& [key, time] : news->watched) {
    const bool is_own = key.first == job().self.job;
    stock.is_due |= is_own && rank_board.has_ended(static_cast<int>(key.second));
    stock.awaits_end_in_other_job |= !is_own;
  }
  return stock;
}

}  // namespace weft
