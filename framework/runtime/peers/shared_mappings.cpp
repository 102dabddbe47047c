// This process's mappings of other processes' segments. They are counted, and the most recently
// used stay mapped while idle, because a fresh mapping costs a page fault for every page.
#include "runtime/peers/shared_mappings.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <limits>
#include <map>
#include <tuple>
#include <vector>
#include <weft/descriptor.hpp>
#include <weft/plugin.hpp>

#include "runtime/memory/free_ranges.hpp"
#include "runtime/memory/segment.hpp"
#include "runtime/memory/shared_memory.hpp"
#include "runtime/peers/peer_segments.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

class PeerMappings {
 public:
  void* acquire(const weft_shared& shared, std::uint64_t size) {
    const Range wanted{shared.segment, round_down(shared.offset, segment_granule),
                       round_up(shared.offset + std::max<std::uint64_t>(size, 1), segment_granule)};
    auto found = covering(wanted);
    if (found == by_range_.end()) {
      found = add(shared, wanted);
    }
    auto& [range, mapping] = *found;
    if (mapping.users++ == 0) {
      std::erase(idle_, found);
    }
    return mapping.base + (shared.offset - range.begin);
  }

  /// An address in no mapping is one of this process's own, for which there is nothing to do.
  void release(const std::byte* memory) {
    const auto after = by_address_.upper_bound(memory);
    if (after == by_address_.begin()) {
      return;
    }
    const Entry entry = std::prev(after)->second;
    auto& [range, mapping] = *entry;
    if (memory >= mapping.base + (range.end - range.begin) || --mapping.users != 0) {
      return;
    }
    if (mapping.forgotten) {
      remove(entry);
      return;
    }
    idle_.push_back(entry);
    trim_idle(most_idle);
  }

  void forget(std::uint64_t segment) {
    auto next = by_range_.lower_bound({segment, 0, 0});
    while (next != by_range_.end() && next->first.segment == segment) {
      const auto entry = next++;
      entry->second.forgotten = true;
      if (entry->second.users == 0) {
        std::erase(idle_, entry);
        remove(entry);
      }
    }
  }

 private:
  struct Range {
    std::uint64_t segment;
    std::uint64_t begin;
    std::uint64_t end;
    bool operator<(const Range& other) const {
      return std::tie(segment, begin, end) < std::tie(other.segment, other.begin, other.end);
    }
  };
  struct Mapping {
    std::byte* base = nullptr;
    std::int64_t users = 0;
    bool forgotten = false;
  };
  using Entry = std::map<Range, Mapping>::iterator;

  static constexpr std::size_t most_idle = 128;

  Entry covering(const Range& wanted) {
    auto entry = by_range_.upper_bound(
        {wanted.segment, wanted.begin, std::numeric_limits<std::uint64_t>::max()});
    while (entry != by_range_.begin() && (--entry)->first.segment == wanted.segment) {
      if (entry->first.end >= wanted.end) {
        return entry;
      }
    }
    return by_range_.end();
  }

  Entry add(const weft_shared& shared, const Range& range) {
    const Descriptor segment = open_segment(shared);
    // The range may reach past the end of the file, which can grow into it.
    const auto map = [&] {
      return mmap(nullptr, range.end - range.begin, PROT_READ | PROT_WRITE, MAP_SHARED,
                  segment.get(), static_cast<off_t>(range.begin));
    };
    void* base = map();
    if (base == MAP_FAILED) {
      trim_idle(0);
      base = map();
    }
    if (base == MAP_FAILED) {
      fail(WEFT_ERR_NO_MEM,
           "cannot map {} bytes of the shared memory of process {}: {}; check 'ulimit -v'",
           range.end - range.begin, shared.pid, system_reason());
    }
    const Entry entry = by_range_.emplace(range, Mapping{static_cast<std::byte*>(base)}).first;
    by_address_.emplace(entry->second.base, entry);
    return entry;
  }

  void remove(Entry entry) {
    munmap(entry->second.base, entry->first.end - entry->first.begin);
    by_address_.erase(entry->second.base);
    by_range_.erase(entry);
  }

  void trim_idle(std::size_t most) {
    while (idle_.size() > most) {
      remove(idle_.front());
      idle_.erase(idle_.begin());
    }
  }

  std::map<Range, Mapping> by_range_;
  std::map<const std::byte*, Entry> by_address_;
  std::vector<Entry> idle_;  ///< Least recently used first.
};

Immortal<PeerMappings> peer_mappings;

}  // namespace

void* map_shared(const weft_shared& shared, std::size_t size) {
  void* own = own_address(shared);
  return own != nullptr ? own : peer_mappings->acquire(shared, size);
}

void unmap_shared(void* memory) {
  peer_mappings->release(static_cast<std::byte*>(memory));
}

void forget_segment(std::uint64_t segment) {
  peer_mappings->forget(segment);
  return_segment(segment);
}

const weft_memory_services memory_services{
    .size = sizeof(weft_memory_services),
    .allocate =
        [](std::size_t size, std::size_t alignment, void** memory) {
          return guarded([&] { *memory = allocate_shareable(size, alignment, AtFork::shared); });
        },
    .free = [](void* memory) { or_fatal([&] { free_shareable(memory); }); },
    .capacity = [] { return or_fatal(memory_capacity); },
    .locate = [](const void* memory, std::size_t size, weft_shared* shared) -> int {
      const std::optional<weft_shared> found = locate_shareable(memory, size);
      if (found) {
        *shared = *found;
      }
      return found ? 1 : 0;
    },
    .map = [](const weft_shared* shared, std::size_t size,
              void** memory) { return guarded([&] { *memory = map_shared(*shared, size); }); },
    .unmap = [](void* memory) { or_fatal([&] { unmap_shared(memory); }); },
};

}  // namespace weft
