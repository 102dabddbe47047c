// The two ways to a warden, and the inbox between the thread that hears and progress.
#include "runtime/launcher/warden.hpp"

#include <unistd.h>

#include <array>
#include <chrono>
#include <map>
#include <mutex>
#include <thread>

#include "mca/report.hpp"
#include "runtime/checkers/leak_excuses.hpp"
#include "runtime/collector/collector.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/launcher/launch_protocol.hpp"
#include "runtime/launcher/launcher.hpp"
#include "runtime/launcher/pmix.hpp"
#include "runtime/progress/doorbell.hpp"
#include "support/immortal.hpp"

namespace weft::launcher {
namespace {

/// From a process's losing its sockets until the word of its death has come, on a crowded machine.
constexpr std::chrono::seconds longest_delay_of_word{3};

struct Inbox {
  std::mutex mutex;
  std::vector<Tidings> tidings;
  std::map<ProcessKey, Fate::Kind> known;
  std::atomic<bool> has_word_from_prrte = false;
  /// Fates may come before there is a doorbell.
  std::atomic<bool> has_doorbell = false;
};
Immortal<Inbox> inbox;

bool plead_with_mpirun(const Plea& plea) {
  const LeakExcuse excuse;
  PmixInfo directives;
  directives.bytes(plea_key, plea.encode());
  std::array<char*, 2> keys{const_cast<char*>(plea_key), nullptr};
  return PMIx_Lookup_nb(
             keys.data(), directives.data(), directives.size(),
             [](pmix_status_t, pmix_pdata_t*, std::size_t, void*) {}, nullptr) == PMIX_SUCCESS;
}

Fate::Kind await_fate(weft_process_name process) {
  const auto end = std::chrono::steady_clock::now() + longest_delay_of_word;
  for (; std::chrono::steady_clock::now() < end;
       std::this_thread::sleep_for(std::chrono::microseconds(200))) {
    const std::lock_guard lock(inbox->mutex);
    if (const auto found = inbox->known.find(key_of(process)); found != inbox->known.end()) {
      return found->second;
    }
  }
  return Fate::Kind::unknown;
}

}  // namespace

bool plead(Plea plea) {
  plea.from = job().self;
  if (connected() && !is_foreign()) {
    return plead_with_mpirun(plea);
  }
  return is_foreign() && collector::listen(job().rank(), hear_warden) &&
         collector::plead(plea.encode());
}

void listen_for_deaths() {
  if (fault_tolerant()) {
    plead({.kind = Plea::Kind::listen, .number = job().launcher_pid != 0 ? getpid() : 0});
  }
}

void hear(Tidings tidings) {
  const bool is_death = tidings.fate.kind == Fate::Kind::died;
  if (is_death && !tidings.is_from_warden) {
    inbox->has_word_from_prrte = true;
  }
  {
    const std::lock_guard lock(inbox->mutex);
    if (is_death) {
      inbox->known[key_of(tidings.fate.process)] = Fate::Kind::died;
    } else if (tidings.fate.kind == Fate::Kind::ended) {
      inbox->known.emplace(key_of(tidings.fate.process), Fate::Kind::ended);
    }
    inbox->tidings.push_back(std::move(tidings));
    tidings_await = true;
  }
  if (inbox->has_doorbell) {
    is_death ? force_own_doorbell() : ring_doorbell(&own_doorbell());
  }
}

void hear_warden(std::span<const std::byte> fates) {
  try {
    for (Fate& fate : decode_fates(fates)) {
      hear({std::move(fate)});
    }
  } catch (const std::exception& error) {
    // Without word of a death, this rank would wait for ever, and others for it.
    warn(fmt::format("cannot take the launcher's news, so this rank ends: {}", error.what()));
    _exit(1);
  }
}

void wake_for_tidings() {
  inbox->has_doorbell = true;
}

std::vector<Tidings> take_tidings() {
  const std::lock_guard lock(inbox->mutex);
  tidings_await = false;
  return std::exchange(inbox->tidings, {});
}

std::vector<weft_process_name> known_deaths() {
  const std::lock_guard lock(inbox->mutex);
  std::vector<weft_process_name> dead;
  for (const auto& [key, kind] : inbox->known) {
    if (kind == Fate::Kind::died) {
      dead.push_back({key.first, key.second});
    }
  }
  return dead;
}

bool confirm_death(weft_process_name process) {
  return await_fate(process) == Fate::Kind::died;
}

bool confirm_end(weft_process_name process) {
  return plead({Plea::Kind::watch, {process}}) && await_fate(process) == Fate::Kind::ended;
}

bool prrte_has_told_of_death() {
  return inbox->has_word_from_prrte;
}

}  // namespace weft::launcher
