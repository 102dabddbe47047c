// One rank's part in a blocking call on a lane, and the form of an algorithm that requests can run
// as well.
#pragma once

#include <weft/spin.h>

#include "lane.hpp"

namespace weft::shm {

/// Rounds are counted from 0 here. Short calls count instructions, so their functions are
/// flattened.
class Call {
 public:
  Call(Lane& lane, Signature signature, Count rounds = 1, Wake wake = Wake::all)
      : lane_(lane), signature_(signature), first_(lane.begin_call(rounds)), wake_(wake) {}
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  /// Sleepers are woken only as a round is finished. That is enough where all wait for the same
  /// ranks, since the last of those has nobody to wait for, and it spares a wake-up for each.
  ~Call() { lane_.finish_call(lane_.next(), wake_); }

  /// As `Lane::post`, once there is room.
  template <class Fill>
  void post(Count index, Count share, Fill fill, Flow flow = Flow::plain) const {
    lane_.post(first_ + index, make_room(first_ + index, share, flow), flow, signature_, fill);
  }
  /// Only shows what this rank takes the call to be.
  void post() const {
    post(0, 0, [](std::byte*) {});
  }

  void post_spoiled(Count index) const {
    lane_.post(
        first_ + index, make_room(first_ + index, 0, Flow::plain), Flow::plain, signature_,
        [](std::byte*) {}, Slot::spoiled);
  }

  Round round(Count index) const { return lane_.round(first_ + index); }

  /// Waits for the post of one rank, which may be of another call.
  Round await(Count index, int other, const char* what) const {
    const Round posts = round(index);
    if (!posts.posted(other)) {
      const auto posted = [posts, other] { return posts.posted(other); };
      if (!spin(lane_, posted)) {
        wait_long(lane_, wake_, other, what, posted);
      }
    }
    return posts;
  }
  /// Waits for what one rank should do, or until it turns out that it never will.
  template <class Expected, class Hopeless>
  void await_until(int other, Expected expected, Hopeless hopeless) const {
    if (!expected() && !spin(lane_, expected)) {
      wait_long(lane_, wake_, other, others, [=] { return expected() || hopeless(); });
    }
  }

  /// Waits for a rank's first post, and fails unless that is of the same call, of whatever size.
  Round await_same_call(int other, const char* what) const {
    const Round posts = await(0, other, what);
    if (!posts.signature(other).same_call(signature_)) [[unlikely]] {
      fail_mismatch(signature_, posts.signature(other), other);
    }
    return posts;
  }

  /// Waits for the posts of the first `sources` ranks, and fails unless they are of the same call.
  Round await_first(Count index, int sources) const {
    const Round posts = round(index);
    for (int other = 0; other < sources; ++other) {
      if (other != lane_.rank) {
        await(index, other, others);
        if (posts.signature(other) != signature_) [[unlikely]] {
          fail_mismatch(signature_, posts.signature(other), other);
        }
      }
    }
    if (sources == lane_.ranks) {
      note_all_posted(index);
    }
    return posts;
  }

  /// A rank has finished all but one round of the call before it posts another.
  void note_all_posted(Count index) const { lane_.settle(first_ + std::max<Count>(index, 1) - 2); }
  /// For a call of one round, on a rank that does not wait for its readers.
  void prepare_later_post() const {
    make_room(lane_.soon_after(first_), 0, Flow::plain);
    lane_.fetch_to_write(lane_.soon_after(first_));
  }
  /// For its readers.
  void look_ahead(int other) const {
    if (other != lane_.rank) {
      lane_.keep_behind(first_, other);
    }
  }
  /// The last round needs none.
  void finish(Count index) const { lane_.finish_round(first_ + index); }

  static constexpr const char* others = "the other ranks in a collective operation";
  static constexpr const char* root = "the root of a collective operation";

 private:
  /// Counts this rank among another's watchers.
  class Watch {
   public:
    Watch(const Lane& lane, int other)
        : count_(lane.tree != nullptr ? &lane.watchers_of(other) : nullptr) {
      add(1);
    }
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch() { add(-1); }

   private:
    void add(int change) const {
      if (count_ != nullptr) {
        count_->fetch_add(change);
      }
    }
    std::atomic<int>* count_;
  };

  Lane::Place make_room(RoundNumber number, Count share, Flow flow) const {
    const Lane::Place place = lane_.place_for(number, share, flow);
    if (!lane_.settled(place)) [[unlikely]] {
      wait_for_room(lane_, place, first_);
    }
    return place;
  }

  [[gnu::noinline]] static void wait_for_room(Lane& lane, Lane::Place place, RoundNumber first) {
    for (int other = 0; (other = lane.laggard(place, first)) >= 0;) {
      const auto caught_up = [&] { return lane.caught_up(other, place, first); };
      if (!spin(lane, caught_up)) {
        const Watch watch(lane, other);
        wait_for_rank(lane.communicator, other,
                      "slower ranks to catch up in a collective operation", caught_up);
      }
    }
  }

  /// Lasts only about as long as a running peer needs to answer: it serves no message, and the peer
  /// may need an answer before it can come, as in a window's fence. Returns whether it is over.
  template <class Condition>
  static bool spin(const Lane& lane, Condition over) {
    for (int turn = lane.crowded ? 0 : 16; turn > 0; --turn) {
      weft_relax();
      if (over()) {
        return true;
      }
    }
    return false;
  }
  /// Throws if the rank that it depends on fails, or the communicator is interrupted. This rank
  /// then posts no more, and the core tells those that wait for it.
  template <class Condition>
  [[gnu::noinline]] static void wait_long(const Lane& lane, Wake wake, int other, const char* what,
                                          Condition over) {
    // If the others wrongly are in a call that takes the tree, only this rank's parent looks.
    if (wake == Wake::all && lane.tree != nullptr && lane.tree->parent >= 0) {
      lane.wake(lane.tree->parent);
    }
    wait_for_rank(lane.communicator, other, what, over);
  }

  Lane& lane_;
  Signature signature_;
  RoundNumber first_;
  Wake wake_;
};

/// A round with no data. Before a call is declined by its size, this proves that all agree on it.
inline void meet(Lane& lane, Signature signature) {
  const Call call(lane, signature);
  call.post();
  call.await_first(0, lane.ranks);
}

/// An algorithm in which every rank posts in every round. These are the steps that do nothing
/// unless it hides them, and it adds:
///
///     Count share(Count index)      the bytes that this rank posts in a round
///     void post(Count index, std::byte* to, const Round& before)
///     int sources(Count index)      it reads the posts of so many ranks, from rank 0 on
///     void collect(Count index, const Round& posts)
///
/// A round is posted once the one before has arrived, and before that is collected. So each post
/// travels while its readers have work.
struct Algorithm {
  Signature signature;
  Count rounds;
  Flow flow = Flow::plain;

  /// Whether this rank's readers, and those that it reads, are different ranks.
  bool one_way() const { return false; }
  void begin() const {}
  /// Comes while the first post is on its way.
  void meanwhile() const {}
  void end() const {}
};

/// Carries an algorithm out, and waits.
template <class Steps>
inline void run(Lane& lane, const Steps& steps) {
  const Call call(lane, steps.signature, steps.rounds);
  steps.begin();
  call.post(
      0, steps.share(0), [&](std::byte* to) { steps.post(0, to, call.round(0)); }, steps.flow);
  steps.meanwhile();
  if (steps.one_way() && steps.rounds == 1) {
    if (steps.share(0) != 0) {
      call.prepare_later_post();
    }
    for (int other = 0; other < steps.sources(0); ++other) {
      call.look_ahead(other);
    }
  }
  for (Count index = 0;; call.finish(index++)) {
    const Round posts = call.await_first(index, steps.sources(index));
    const Count next = index + 1;
    if (next < steps.rounds) [[unlikely]] {
      call.post(
          next, steps.share(next), [&](std::byte* to) { steps.post(next, to, posts); }, steps.flow);
    }
    steps.collect(index, posts);
    lane.take_over(posts, 1 - lane.rank, steps.flow);
    if (next == steps.rounds) [[likely]] {
      return steps.end();
    }
  }
}

}  // namespace weft::shm
