// Finding windows for offers, and filling them piece by piece.
#include "staging.hpp"

#include <algorithm>
#include <utility>

namespace weft::shm {

void Staging::add(weft_offer& offer) {
  if (anyone_waits() || !open_window_in_turn(offer)) {
    offer.awaits_window = true;
    waiting_.push_back(&offer);
  }
}

void Staging::remove(weft_offer& offer) {
  // The receiver has left the cells that it did not need, or the message was cancelled.
  const CellParity left = offer.lent ^ std::exchange(passage_of(offer).kept, {});
  for (std::uint16_t number = 0; left.any() && number < left.size(); ++number) {
    if (left[number]) {
      offer.endpoint->cells.keep(Cell{number});
    }
  }
  if (std::exchange(offer.awaits_window, false)) {
    waiting_.erase(std::ranges::find(waiting_, &offer));
  } else if (offer.blocks != 0) {
    used_blocks_ &= ~std::exchange(offer.blocks, 0);
    std::erase(with_window_, &offer);
  }
}

void Staging::hurry(weft_offer& offer) {
  if (offer.awaits_window && open_window(offer, Stage::blocks)) {
    offer.awaits_window = false;
    waiting_.erase(std::ranges::find(waiting_, &offer));
  }
}

bool Staging::open_window_in_turn(weft_offer& offer) {
  std::uint64_t ahead = 0;
  for (const weft_offer* other : with_window_) {
    ahead += std::min(other->choice.size, longest_window);
  }
  return ahead < most_ahead && open_window(offer, open_blocks);
}

/// The lowest blocks are taken first, since caches are likeliest to hold those.
bool Staging::open_window(weft_offer& offer, int among_blocks) {
  const auto count =
      static_cast<int>((std::min(offer.choice.size, longest_window) - 1) / Stage::block_size + 1);
  for (int first = 0; first + count <= among_blocks; ++first) {
    const std::uint64_t blocks = ((std::uint64_t{1} << count) - 1) << first;
    if ((used_blocks_ & blocks) == 0) {
      used_blocks_ |= offer.blocks = blocks;
      passage_of(offer).window_offset = static_cast<std::uint32_t>(first * Stage::block_size);
      with_window_.push_back(&offer);
      return true;
    }
  }
  return false;
}

/// This does not wait for the withdrawal, which cannot come while we are fetching a message.
void Staging::close_drained_windows() {
  std::erase_if(with_window_, [this](weft_offer* offer) {
    if (offer->staged < offer->choice.size ||
        passage_of(*offer).taken.load(std::memory_order_acquire) != Passage::all) {
      return false;
    }
    used_blocks_ &= ~std::exchange(offer->blocks, 0);
    return true;
  });
}

bool Staging::stage_piece(weft_offer& offer) {
  Passage& passage = passage_of(offer);
  const std::uint64_t size = offer.choice.size;
  const auto has_room = [&offer] {
    return offer.staged + Stage::rest_of_block(offer.staged) <= offer.taken + longest_window;
  };
  if (offer.staged < size && !has_room()) {
    offer.taken = std::min(size, passage.taken.load(std::memory_order_acquire));
    offer.staged = std::max(offer.staged, offer.taken);
  }
  if (offer.staged == size || !has_room()) {
    return false;
  }

  if (offer.staged % Stage::block_size == 0 && (offer.cell = offer.endpoint->take_cell())) {
    offer.lent.flip(offer.cell->number);
  }
  // The receiver can start once the first piece is there, so that one is short.
  const std::uint64_t piece =
      std::min(size - offer.staged,
               offer.staged == 0 ? Stage::block_size / 2 : Stage::rest_of_block(offer.staged));
  const std::int64_t start = offer.choice.timed ? contest_clock() : 0;
  prefetch_for_writing(&passage.staged);
  std::byte* to = offer.cell
                      ? offer.endpoint->cells.memory_of(*offer.cell) + offer.staged % Cell::size
                      : stage_.place_of(passage, offer.staged);
  offer.cursor.for_each_run(offer.staged, piece, [&](weft_run run) {
    offer.endpoint->store(to, run.base, run.size, offer.cell.has_value());
    to += run.size;
  });
  if (offer.staged % Stage::block_size == 0) {
    passage.cell_at(offer.staged) = offer.cell;
  }
  passage.staged.store(offer.staged += piece, std::memory_order_release);
  if (offer.choice.timed) {
    offer.nanoseconds += contest_clock() - start;
  }
  return true;
}

void Staging::fill(weft_offer& offer) {
  while (offer.blocks != 0 && offer.staged < longest_window && stage_piece(offer)) {
  }
}

bool Staging::advance() {
  for (weft_offer* offer : with_window_) {
    if (stage_piece(*offer)) {
      return true;
    }
  }
  if (!anyone_waits()) {
    return false;
  }
  close_drained_windows();
  weft_offer& next = *waiting_.front();
  if (!open_window_in_turn(next)) {
    return false;
  }
  next.awaits_window = false;
  waiting_.pop_front();
  return stage_piece(next);
}

}  // namespace weft::shm
