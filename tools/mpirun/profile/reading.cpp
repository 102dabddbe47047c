// A rank with a stray pointer may have written anything into its ledger, so every index is checked.
#include "profile/reading.hpp"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <bit>
#include <map>
#include <memory>
#include <utility>

#include "observe/ledger.hpp"
#include "symbols/symbols.hpp"

namespace weft::mpirun {
namespace {

/// The ranks of a machine mostly share their sites, and each is looked up once.
class SiteNames {
 public:
  CallSite name(std::string_view path, std::string_view build_id, std::uint64_t offset) {
    Module& module = modules_.try_emplace(std::string(path), std::string(path)).first->second;
    CallSite site;
    // A program that has been rebuilt since would give wrong lines.
    if (module.symbols.build_id() == build_id) {
      const auto [known, is_new] = module.sites.try_emplace(offset);
      site = is_new ? known->second = module.symbols.at(offset).front() : known->second;
    }
    site.module = path;
    site.offset = offset;
    return site;
  }

 private:
  struct Module {
    explicit Module(const std::string& path) : symbols(path) {}

    Symbols symbols;
    std::map<std::uint64_t, CallSite> sites;
  };

  std::map<std::string, Module> modules_;
};

class LedgerReader {
 public:
  LedgerReader(const Ledger& ledger, SiteNames& names)
      : ledger_(ledger), names_(names), now_(ledger.ticker.beside_monotonic_time()) {}

  /// `died_at` is from its notice.
  RankProfile read(int ranks, Nanoseconds died_at) {
    profile_.died = died_at != 0 && ledger_.finalized == 0;
    const Ticks end = ledger_.finalized != 0 ? ledger_.finalized
                      : profile_.died        ? ticks_at(died_at)
                                             : now_.ticks;
    profile_.rank = ledger_.rank;
    profile_.host = text(ledger_.host);
    profile_.program = text(ledger_.program);
    profile_.finalized = ledger_.finalized != 0;
    profile_.started = static_cast<double>(ledger_.started_calendar) / one_second;
    profile_.seconds = seconds(end - ledger_.started);
    profile_.mpi_seconds = seconds(ledger_.ticks_inside +
                                   (ledger_.threads_inside > 0 ? end - ledger_.inside_since : 0));
    profile_.threads = std::clamp<int>(ledger_.threads_seen, 0, ledger_.threads.size());
    std::ranges::for_each(ledger_.tallies.all(), [&](const auto& each) { add_tally(each); });
    add_events();
    add_open_calls(end);
    if (ledger_.aborted) {
      profile_.tallies.push_back({.call = "MPI_Abort", .under_way = true, .count = 1});
    }
    add_traffic(ranks);
    return std::move(profile_);
  }

 private:
  Ticks ticks_at(Nanoseconds time) const {
    const double part =
        static_cast<double>(time - ledger_.started_monotonic) /
        static_cast<double>(std::max<Nanoseconds>(now_.time - ledger_.started_monotonic, 1));
    return ledger_.started + static_cast<Ticks>(std::clamp(part, 0.0, 1.0) *
                                                static_cast<double>(now_.ticks - ledger_.started));
  }

  double seconds(Ticks ticks) const {
    const double rate = static_cast<double>(now_.time - ledger_.started_monotonic) /
                        static_cast<double>(std::max<Ticks>(now_.ticks - ledger_.started, 1));
    return std::max(0.0, static_cast<double>(ticks) * rate / one_second);
  }

  std::string_view text(Ledger::Text part) const {
    const std::string_view all(ledger_.text.all().data(), ledger_.text.size());
    return all.substr(std::min<std::size_t>(part.start, all.size()), part.size);
  }

  int site_of(const Ledger::Place& place) {
    CallSite site;
    if (place.module.size != 0) {
      site = names_.name(text(place.module), text(place.build_id), place.offset);
    } else if (place.line > 0) {
      site.function = text(place.function);
      site.file = text(place.file);
      site.line = place.line;
    } else {
      return Tally::none;
    }
    const auto [known, is_new] = sites_.try_emplace(site, profile_.sites.size());
    if (is_new) {
      profile_.sites.push_back(site);
    }
    return known->second;
  }

  void add_tally(const Ledger::Tally& kept) {
    const std::span<const Ledger::Place> places = ledger_.places.all();
    const Ledger::Place place = kept.place < places.size() ? places[kept.place] : Ledger::Place();
    // Bindings such as mpi4py use a function's large form whatever the count.
    std::string_view call = place.call.view();
    call.remove_suffix(call.ends_with("_c") ? 2 : 0);
    const Dependence& on = kept.dependence;
    profile_.tallies.push_back(
        {.call = std::string(call),
         .site = site_of(place),
         .peer = on.peer >= 0 && on.peer < ledger_.ranks ? on.peer : Tally::none,
         .party = on.party,
         .party_ranks = std::max(on.party_ranks, 0),
         .in_vain = kept.in_vain,
         .count = kept.count,
         .bytes = kept.bytes,
         .seconds = seconds(kept.ticks),
         .seconds_before = seconds(kept.ticks_before)});
  }

  bool has_trace() const {
    return std::has_single_bit(ledger_.event_limit) && ledger_.event_limit > 1 &&
           ledger_.event_limit <= Ledger::most_events;
  }

  void add_event(const Ledger::Event& event) {
    if (event.tally < profile_.tallies.size()) {
      profile_.events.push_back({event.tally, event.thread, seconds(event.start - ledger_.started),
                                 seconds(event.end - event.start), event.bytes});
    }
  }

  void add_events() {
    if (!has_trace()) {
      return;
    }
    const std::uint64_t count = ledger_.event_count;
    const std::uint64_t kept = std::min<std::uint64_t>(count, ledger_.event_limit);
    profile_.events_left_out = count - kept;
    for (std::uint64_t index = 0; index < kept; ++index) {
      const std::uint64_t skipped = index < ledger_.event_limit / 2 ? 0 : count - kept;
      add_event(ledger_.events[ledger_.slot_of_event(index + skipped)]);
    }
  }

  void add_open_calls(Ticks end) {
    for (int index = 0; index < profile_.threads; ++index) {
      const Ledger::Thread& thread = ledger_.threads[index];
      Ticks until = end;
      for (auto depth = std::min<std::size_t>(thread.depth, thread.calls.size()); depth-- > 0;) {
        const Ledger::OpenCall call = thread.calls[depth];
        add_tally({.place = call.place,
                   .dependence = call.dependence,
                   .count = 1,
                   .ticks = std::exchange(until, call.start) - call.start - call.ticks_nested,
                   .ticks_before = call.ticks_before});
        profile_.tallies.back().under_way = depth + 1 == thread.depth;
        if (has_trace()) {
          add_event({static_cast<std::uint16_t>(profile_.tallies.size() - 1),
                     static_cast<std::uint16_t>(index), call.start, end, 0});
        }
      }
    }
  }

  void add_traffic(int ranks) {
    for (int to = 0; to <= ranks; ++to) {
      if (const Ledger::Flow flow = ledger_.flows()[to]; flow.messages != 0) {
        profile_.flows.push_back({to < ranks ? to : Tally::none, flow.messages, flow.bytes});
      }
    }
    profile_.sizes.assign(ledger_.sizes.begin(), ledger_.sizes.end());
    while (!profile_.sizes.empty() && profile_.sizes.back() == 0) {
      profile_.sizes.pop_back();
    }
    for (const Ledger::Transport& each : ledger_.transports) {
      if (each.frames != 0) {
        profile_.transports.push_back(
            {std::string(each.name.view()), each.peers, each.frames, each.bytes, each.detours});
      }
    }
  }

  const Ledger& ledger_;
  SiteNames& names_;
  Ticker::Reading now_;
  std::map<CallSite, int> sites_;
  RankProfile profile_;
};

}  // namespace

std::vector<RankProfile> read_profiles(int file, std::span<const Notice> notices,
                                       std::span<const int> only) {
  std::vector<RankProfile> profiles;
  SiteNames names;
  for (const Notice& notice : notices) {
    if (!only.empty() && !std::ranges::binary_search(only, &notice - notices.data())) {
      continue;
    }
    const auto offset = static_cast<off_t>(notice.ledger_offset.load());
    std::int32_t ranks = 0;
    struct stat status {};
    if (offset <= 0 || pread(file, &ranks, sizeof ranks, offset + offsetof(Ledger, ranks)) <= 0 ||
        ranks <= 0 || fstat(file, &status) != 0 ||
        status.st_size - offset < static_cast<off_t>(Ledger::size_for(ranks))) {
      continue;
    }
    const std::size_t size = Ledger::size_for(ranks);
    void* memory = mmap(nullptr, size, PROT_READ, MAP_SHARED, file, offset);
    if (memory == MAP_FAILED) {
      continue;
    }
    const auto unmap = [size](Ledger* mapped) { munmap(mapped, size); };
    const std::unique_ptr<Ledger, decltype(unmap)> ledger(static_cast<Ledger*>(memory), unmap);
    if (ledger->started != 0 && ledger->rank >= 0 && ledger->rank < ranks) {
      profiles.push_back(LedgerReader(*ledger, names).read(ranks, notice.died_at));
    }
  }
  return profiles;
}

}  // namespace weft::mpirun
