// The list of pledges. They may overlap, so they are shelved by size: on one shelf, only those that
// start shortly before an address can reach it.
#include "runtime/memory/lasting_memory.hpp"

#include <atomic>
#include <bit>
#include <map>
#include <utility>

#include "support/immortal.hpp"

namespace weft {
namespace {

std::uintptr_t start_of(weft_run run) {
  return reinterpret_cast<std::uintptr_t>(run.base);
}

std::uintptr_t end_of(weft_run run) {
  return start_of(run) + run.size;
}

/// Releasing a keepsake calls a component, which may allocate or free. So keepsakes are first taken
/// out of the shelves, and released once nothing here is half done.
class Pledges {
 public:
  /// Returns 0 if the pledge is not kept, which is always safe.
  std::uint64_t add(weft_run memory, std::function<bool()> holds) noexcept {
    if (memory.size < shortest_lasting_memory || in_child_) {
      return 0;
    }
    try {
      shelves_[reach_of(memory)].try_emplace({start_of(memory), ++serials_},
                                             Entry{{memory, {}}, std::move(holds), forks_.load()});
      return serials_;
    } catch (const std::bad_alloc&) {
      return 0;
    }
  }

  void remove(weft_run memory, std::uint64_t serial) {
    if (serial != 0 && !in_child_) {
      const auto removed = shelves_.at(reach_of(memory)).extract({start_of(memory), serial});
    }
  }

  void revoke(weft_run memory) {
    if (memory.size < shortest_lasting_memory || in_child_) {
      return;
    }
    Shelf removed;
    for (auto& [reach, shelf] : shelves_) {
      auto each = first_that_may_reach(shelf, reach, start_of(memory));
      while (each != shelf.end() && start_of(each->second.whole) < end_of(memory)) {
        if (const auto entry = each++; end_of(entry->second.whole) > start_of(memory)) {
          removed.insert(shelf.extract(entry));
        }
      }
    }
  }

  LastingMemory* find(weft_run part) {
    const std::uint64_t forks = forks_.load();
    Entry* const entry = forks % 2 == 0 && !in_child_ ? holding(part) : nullptr;
    if (entry != nullptr && std::exchange(entry->forks, forks) != forks) {
      const auto stale = std::exchange(entry->keepsakes, {});
    }
    return entry;
  }

  void release_keepsakes() {
    if (in_child_) {
      return;
    }
    std::vector<std::vector<Ref<Counted>>> released;
    for (auto& [reach, shelf] : shelves_) {
      for (auto& [place, entry] : shelf) {
        released.push_back(std::exchange(entry.keepsakes, {}));
      }
    }
  }

  void count_half_a_fork() { forks_.fetch_add(1); }
  void become_child() { in_child_ = true; }

 private:
  struct Entry : LastingMemory {
    std::function<bool()> holds;
    std::uint64_t forks;  ///< When the keepsakes were made.
  };
  struct Place {
    std::uintptr_t start;
    std::uint64_t serial;
    bool operator<(const Place& other) const {
      return start != other.start ? start < other.start : serial < other.serial;
    }
  };
  using Shelf = std::map<Place, Entry>;

  /// No entry of a shelf is longer than its reach.
  static std::size_t reach_of(weft_run memory) { return SIZE_MAX >> std::countl_zero(memory.size); }
  static Shelf::iterator first_that_may_reach(Shelf& shelf, std::size_t reach,
                                              std::uintptr_t address) {
    return shelf.lower_bound({address - std::min(address, reach), 0});
  }

  Entry* holding(weft_run part) {
    for (auto& [reach, shelf] : shelves_) {
      for (auto each = first_that_may_reach(shelf, reach, end_of(part));
           each != shelf.end() && start_of(each->second.whole) <= start_of(part); ++each) {
        Entry& entry = each->second;
        if (end_of(entry.whole) >= end_of(part) && (!entry.holds || entry.holds())) {
          return &entry;
        }
      }
    }
    return nullptr;
  }

  std::map<std::size_t, Shelf, std::greater<>> shelves_;  ///< By reach.
  std::uint64_t serials_ = 0;
  /// Counts the beginnings and ends of forks, so it is odd during one.
  std::atomic<std::uint64_t> forks_ = 0;
  /// Another thread may have been changing the shelves at the fork, so a child never reads them.
  bool in_child_ = false;
};

Immortal<Pledges> pledges;

}  // namespace

LastingMemory* find_lasting_memory(weft_run part) {
  return pledges->find(part);
}

Pledge::Pledge(weft_run memory, std::function<bool()> holds) noexcept
    : memory_(memory), serial_(pledges->add(memory, std::move(holds))) {}

Pledge::~Pledge() {
  pledges->remove(memory_, serial_);
}

void pledge_allocation(weft_run memory) noexcept {
  pledges->add(memory, {});
}

void revoke_pledges(weft_run memory) {
  pledges->revoke(memory);
}

void release_keepsakes() {
  pledges->release_keepsakes();
}

void note_fork_begins() {
  pledges->count_half_a_fork();
}

void note_fork_ends() {
  pledges->count_half_a_fork();
}

void note_forked_child() {
  pledges->become_child();
}

}  // namespace weft
