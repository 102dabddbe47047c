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

int poll_news(weft_progress_hook* hook);
int arm_news(weft_progress_hook* hook);

struct News {
  NewsReaders readers{};
  weft_progress_hook hook{.poll = poll_news, .arm = arm_news, .descriptor = -1};
  bool is_hooked = false;
  /// When to ask the warden about each watched process, or `forever` once it has been asked.
  std::map<ProcessKey, Nanoseconds> watched;
  /// The earliest of those times.
  Nanoseconds next_plea = forever;
  std::set<ProcessKey> deaths_heard;
};
Immortal<News> news;

void keep_hook_if_needed() {
  const bool is_needed = fault_tolerant() || !news->watched.empty();
  if (std::exchange(news->is_hooked, is_needed) != is_needed) {
    is_needed ? add_watch(news->hook) : remove_hook(news->hook);
  }
}

void act_on(const launcher::Tidings& tidings) {
  const Fate& fate = tidings.fate;
  news->watched.erase(key_of(fate.process));
  if (fate.kind == Fate::Kind::died && tidings.is_from_warden) {
    news->deaths_heard.insert(key_of(fate.process));
  }
  if (fate.kind == Fate::Kind::unknown || same_process(fate.process, job().self)) {
    return;
  }
  const Ref<Peer> peer = Peer::find(fate.process);
  if (fate.kind == Fate::Kind::ended) {
    news->readers.note_end(*peer);
    return;
  }
  // PRRTE sees only the process that it started, which may be a script.
  if (!tidings.is_from_warden) {
    denounce(*peer, "the launcher has taken it for dead");
  }
  news->readers.note_death(*peer, fate.how);
}

void send_due_pleas() {
  const Nanoseconds now = monotonic_time();
  if (now < news->next_plea) {
    return;
  }
  news->next_plea = forever;
  for (auto& [key, time] : news->watched) {
    if (time <= now) {
      time = forever;
      launcher::plead({Plea::Kind::watch, {{key.first, key.second}}});
    }
    news->next_plea = std::min(news->next_plea, time);
  }
}

[[gnu::cold, gnu::noinline]] int attend_to_news() {
  return or_fatal([] {
    send_due_pleas();
    if (!launcher::tidings_await) {
      return 0;
    }
    std::ranges::for_each(launcher::take_tidings(), act_on);
    keep_hook_if_needed();
    return 1;
  });
}

int poll_news(weft_progress_hook* /*hook*/) {
  if (launcher::tidings_await.load(std::memory_order_relaxed) || news->next_plea != forever)
      [[unlikely]] {
    return attend_to_news();
  }
  return 0;
}

int arm_news(weft_progress_hook* /*hook*/) {
  if (news->next_plea != forever) {
    sleep_briefly(news->next_plea - monotonic_time());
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
    news->next_plea = time = 0;
  }
}

void watch_for_end(Peer& peer, Nanoseconds delay) {
  if (peer.failure() != nullptr) {
    return;
  }
  const auto [entry, is_new] = news->watched.emplace(key_of(peer.name()), 0);
  if (Nanoseconds& time = entry->second; is_new || (time != forever && delay == 0)) {
    time = monotonic_time() + delay;
    news->next_plea = std::min(news->next_plea, time);
    sleepers_have_news = true;
    keep_hook_if_needed();
  }
}

void denounce(const Peer& peer, std::string_view reason) {
  if (fault_tolerant() && peer.failure() == nullptr &&
      !news->deaths_heard.contains(key_of(peer.name()))) {
    launcher::plead({Plea::Kind::suspect, {peer.name()}, std::string(reason)});
  }
}

NewsStock take_stock_of_news() {
  NewsStock stock{.is_due = launcher::tidings_await || news->next_plea != forever,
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
