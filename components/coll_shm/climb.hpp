// One rank's part in a call that goes up the lane's tree, and perhaps down again.
//
// Each rank posts the call's first round once its children have. The ranks at the top read each
// other's posts, and the result goes down in a later round. So a rank reads and wakes only a few.
#pragma once

#include "call.hpp"

namespace weft::shm {

class Climb {
 public:
  /// For a call whose result all ranks get.
  static constexpr int everyone = -1;

  /// Returns once the children have posted.
  Climb(Lane& lane, Signature signature, int reader = everyone)
      : lane_(lane),
        tree_(*lane.tree),
        signature_(signature),
        call_(lane, signature, descent + 1, Wake::watchers),
        reader_(reader) {
    ++calls;
    await_each(tree_.children);
  }

  /// What the children have passed up, and the top once `await_top` has returned.
  Round posts() const { return call_.round(0); }

  template <class Fill>
  void pass_up(Count share, Fill fill) {
    call_.post(0, share, fill);
    passed_up_ = true;
    if (tree_.parent >= 0) {
      lane_.wake(tree_.parent);
    } else if (reader_ == everyone) {
      lane_.wake(tree_.top);
    } else {
      lane_.wake(reader_);
    }
    if (reader_ != everyone && reader_ != lane_.rank) {
      call_.prepare_later_post();
    }
  }

  void await_top() {
    await_each(tree_.top);
    call_.note_all_posted(0);
  }

  /// Returns the result. `from_top()` works it out of the top's posts.
  template <class FromTop>
  const std::byte* await_result(FromTop from_top) {
    const int parent = tree_.parent;
    if (parent < 0) {
      await_top();
      return from_top();
    }
    const Round results = call_.round(descent);
    // A parent that is in another call passes nothing down.
    call_.await_until(
        parent, [results, parent] { return results.posted(parent); },
        [this, parent] { return posts().posted(parent) && !is_sound(posts(), parent); });
    if (!results.posted(parent) || !is_sound(results, parent)) [[unlikely]] {
      fail_for_all();
    }
    call_.note_all_posted(0);
    return results.data(parent);
  }

  void pass_down(const std::byte* result, Count size) const {
    if (!tree_.children.empty()) {
      call_.post(descent, size, [&](std::byte* to) { copy_bytes(to, result, size); });
      lane_.wake(tree_.children);
    }
  }

  /// How many this process has made.
  static inline constinit std::uint64_t calls = 0;

 private:
  /// The round of the way down. Its slot is half of the fewest away from those of recent calls'
  /// first rounds, so it is known to be free.
  static constexpr Count descent = 8;

  bool is_sound(const Round& round, int other) const {
    return round.signature(other) == signature_ && !round.spoiled(other);
  }

  void await_each(std::span<const int> ranks) {
    for (const int other : ranks) {
      posts().fetch(other);
    }
    for (const int other : ranks) {
      if (!is_sound(call_.await(0, other, Call::others), other)) [[unlikely]] {
        fail_for_all();
      }
    }
  }

  /// Some rank is in another call. Spoiled posts tell all that wait for this one, and each then
  /// finds that rank for itself.
  [[noreturn, gnu::cold, gnu::noinline]] void fail_for_all() const {
    if (!passed_up_) {
      call_.post_spoiled(0);
    }
    call_.post_spoiled(descent);
    lane_.wake_others();
    call_.await_first(0, lane_.ranks);
    fail(WEFT_ERR_INTERN, "a collective call was spoiled, though all ranks agree on it");
  }

  Lane& lane_;
  const Tree& tree_;
  Signature signature_;
  Call call_;
  int reader_;
  bool passed_up_ = false;
};

}  // namespace weft::shm
