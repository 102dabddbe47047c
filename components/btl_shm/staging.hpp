// The sender's half of two copies: sharing out the stage, and copying messages into it.
#pragma once

#include <deque>
#include <vector>

#include "offer.hpp"

namespace weft::shm {

class Staging {
 public:
  explicit Staging(Stage& stage) : stage_(stage) {}

  Passage& passage_of(const weft_offer& offer) const { return stage_.passages[offer.number]; }

  /// Gives it a window now, or else in its turn.
  void add(weft_offer& offer);
  void remove(weft_offer& offer);
  bool anyone_waits() const { return !waiting_.empty(); }
  /// Lets an offer pass those that wait before it, as its receiver is ready.
  void hurry(weft_offer& offer);

  /// Fills its window, if it has one.
  void fill(weft_offer& offer);
  /// Copies one piece of some message. Returns whether there was one.
  bool advance();

 private:
  /// Messages that no receive has matched may hold their windows for ever, so the last blocks are
  /// kept for those that are hurried.
  static constexpr int open_blocks = Stage::blocks - 2 * longest_window / Stage::block_size;
  /// Staging more than this ahead of the receivers would only push it out of the caches.
  static constexpr std::uint64_t most_ahead = 3 * longest_window;

  bool open_window_in_turn(weft_offer& offer);
  bool open_window(weft_offer& offer, int among_blocks);
  void close_drained_windows();
  bool stage_piece(weft_offer& offer);

  Stage& stage_;
  std::uint64_t used_blocks_ = 0;
  std::vector<weft_offer*> with_window_;
  std::deque<weft_offer*> waiting_;
};

}  // namespace weft::shm
