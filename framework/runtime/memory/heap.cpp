// Cutting blocks from free ones and merging them again, both in constant time, and giving pages
// back.
#include "runtime/memory/heap.hpp"

#include <algorithm>
#include <bit>
#include <utility>
#include <weft/error.hpp>

namespace weft {
namespace {

constexpr unsigned last_bin = 63;

/// Four bins for each doubling. The last has all blocks from 14 MiB on, which are few.
unsigned bin_of(std::uint64_t size) {
  const std::uint64_t steps = size / 64 + 3;
  const unsigned doublings = std::bit_width(steps) - 3;
  return std::min<unsigned>(4 * doublings + (steps >> doublings & 3U), last_bin);
}

}  // namespace

[[gnu::flatten]] void* Heap::cut(std::uint64_t size, std::uint64_t alignment) {
  size = round_up(std::max(size, unit), unit);
  alignment = std::max(alignment, unit);
  if (spare_records_ == nullptr || spare_records_->next == nullptr) [[unlikely]] {
    make_room_for_records();
  }
  const std::uint64_t with_slack = size + alignment - unit;
  Block* block = find_free(with_slack);
  if (block == nullptr) [[unlikely]] {
    block = &add_arena(with_slack);
  }
  remove_from_bin(*block);
  const Pages touched = block->kept;
  if (const std::uint64_t gap = round_up(block->start, alignment) - block->start; gap != 0) {
    Block& skipped = *std::exchange(block, &split(*block, gap));
    add_to_bin(skipped, touched);
  }
  if (block->size != size) {
    add_to_bin(split(*block, size), touched);
  }
  block->state = State::in_use;
  add_to_bucket(*block);
  return reinterpret_cast<void*>(block->start);
}

[[gnu::flatten]] void Heap::merge(Block& block) {
  remove_from_bucket(block);
  const std::uint64_t page = segment_.page_size();
  Pages touched{round_down(block.start, page), round_up(block.start + block.size, page)};
  Block* merged = &block;
  if (Block* above = block.above; above != nullptr && above->state == State::free) {
    remove_from_bin(*above);
    touched.end = above->kept.size() != 0 ? above->kept.end : touched.end;
    absorb_above(block);
  }
  if (Block* below = block.below; below != nullptr && below->state == State::free) {
    remove_from_bin(*below);
    touched.begin = below->kept.size() != 0 ? below->kept.begin : touched.begin;
    absorb_above(*below);
    merged = below;
  }
  add_to_bin(*merged, touched);
  if (kept_ > most_kept) [[unlikely]] {
    // What was freed last is the likeliest to be wanted again.
    give_back_until(most_kept / 2, merged->kept.size() <= most_kept ? merged : nullptr);
  }
}

/// Blocks in the bin of `size` itself may be too small, so only the last bin is searched through.
Heap::Block* Heap::find_free(std::uint64_t size) const {
  const unsigned bin = bin_of(size);
  int looks = bin == last_bin ? -1 : 8;
  for (Block* block = bins_[bin]; block != nullptr && looks != 0; block = block->next, --looks) {
    if (block->size >= size) {
      return block;
    }
  }
  const std::uint64_t larger = filled_bins_ & (~std::uint64_t{1} << bin);
  return larger != 0 ? bins_[std::countr_zero(larger)] : nullptr;
}

/// Arenas double in size, unless memory or addresses are short.
[[gnu::noinline]] Heap::Block& Heap::add_arena(std::uint64_t least) {
  const std::uint64_t page = segment_.page_size();
  std::uint64_t size =
      round_up(std::max(least, std::min(arena_bytes_, most_kept)), segment_granule);
  std::byte* arena = nullptr;
  make_room_for_records();
  try {
    arena = segment_.allocate(size, page, AtFork::copied);
  } catch (const Error&) {
    trim();
    size = round_up(least, page);
    arena = segment_.allocate(size, page, AtFork::copied);
  }
  arena_bytes_ += size;
  Block& block = take_record(
      {.start = reinterpret_cast<std::uintptr_t>(arena), .size = static_cast<std::uint32_t>(size)});
  add_to_bin(block, {});
  return block;
}

/// Leaves `size` bytes to `block`, and returns the rest.
Heap::Block& Heap::split(Block& block, std::uint64_t size) {
  Block& rest = take_record({.start = block.start + size,
                             .size = static_cast<std::uint32_t>(block.size - size),
                             .below = &block,
                             .above = block.above});
  if (block.above != nullptr) {
    block.above->below = &rest;
  }
  block.above = &rest;
  block.size = size;
  return rest;
}

void Heap::absorb_above(Block& block) {
  Block& above = *block.above;
  block.size += above.size;
  block.above = above.above;
  if (block.above != nullptr) {
    block.above->below = &block;
  }
  drop_record(above);
}

/// The largest blocks go first, since they take the fewest system calls.
[[gnu::noinline]] void Heap::give_back_until(std::uint64_t kept, const Block* spared) {
  for (unsigned bin = last_bin; bin >= bin_of(segment_.page_size()); --bin) {
    for (Block* next = bins_[bin]; next != nullptr && kept_ > kept;) {
      if (Block* block = std::exchange(next, next->next); block != spared) {
        give_back(*block);
      }
    }
  }
}

void Heap::give_back(Block& block) {
  if (block.below == nullptr && block.above == nullptr) {
    remove_from_bin(block);
    arena_bytes_ -= block.size;
    const weft_run arena{reinterpret_cast<void*>(block.start), block.size};
    drop_record(block);
    segment_.free(arena);
  } else if (const Pages pages = std::exchange(block.kept, {}); pages.size() != 0) {
    kept_ -= pages.size();
    segment_.drop_pages({reinterpret_cast<void*>(pages.begin), pages.size()});
  }
}

void Heap::trim() {
  for (Shelf& shelf : shelves_) {
    for (; shelf.count > 0; --shelf.count) {
      merge(*std::exchange(shelf.top, shelf.top->previous));
    }
  }
  give_back_until(0, nullptr);
}

void Heap::visit_blocks_in_use(const std::function<void(weft_run)>& visit) const {
  for (const Block& block : records_) {
    if (block.state == State::in_use) {
      visit({reinterpret_cast<void*>(block.start), block.size});
    }
  }
}

/// `touched` may reach beyond the block.
void Heap::add_to_bin(Block& block, Pages touched) {
  const std::uint64_t page = segment_.page_size();
  const std::uint64_t begin = std::max(touched.begin, round_up(block.start, page));
  const std::uint64_t end = std::min(touched.end, round_down(block.start + block.size, page));
  block.kept = {begin, std::max(begin, end)};
  kept_ += block.kept.size();
  block.state = State::free;
  const unsigned bin = bin_of(block.size);
  block.previous = nullptr;
  block.next = std::exchange(bins_[bin], &block);
  if (block.next != nullptr) {
    block.next->previous = &block;
  }
  filled_bins_ |= std::uint64_t{1} << bin;
}

void Heap::remove_from_bin(Block& block) {
  kept_ -= block.kept.size();
  if (block.next != nullptr) {
    block.next->previous = block.previous;
  }
  if (block.previous != nullptr) {
    block.previous->next = block.next;
    return;
  }
  const unsigned bin = bin_of(block.size);
  bins_[bin] = block.next;
  if (block.next == nullptr) {
    filled_bins_ &= ~(std::uint64_t{1} << bin);
  }
}

void Heap::add_to_bucket(Block& block) {
  block.next = std::exchange(buckets_[bucket_of(block.start)], &block);
}

void Heap::remove_from_bucket(Block& block) {
  Block** link = &buckets_[bucket_of(block.start)];
  while (*link != &block) {
    link = &(*link)->next;
  }
  *link = block.next;
}

/// Afterwards there are records for a new arena and two splits, so nothing fails half way.
[[gnu::noinline]] void Heap::make_room_for_records() {
  const Block* spare = spare_records_;
  if (spare != nullptr && spare->next != nullptr && spare->next->next != nullptr) {
    return;
  }
  for (int added = 0; added < 16; ++added) {
    drop_record(records_.emplace_back());
  }
  if (buckets_.size() < 2 * records_.size()) {
    buckets_ = std::vector<Block*>(std::bit_ceil(2 * records_.size()));
    bucket_shift_ = std::countl_zero(buckets_.size()) + 1;
    for (Block& block : records_) {
      if (block.state != State::free) {
        add_to_bucket(block);
      }
    }
  }
}

Heap::Block& Heap::take_record(const Block& contents) {
  Block& block = *std::exchange(spare_records_, spare_records_->next);
  return block = contents;
}

void Heap::drop_record(Block& block) {
  block.state = State::free;
  block.next = std::exchange(spare_records_, &block);
}

}  // namespace weft
