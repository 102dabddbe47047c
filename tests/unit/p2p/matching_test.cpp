// Matching, against the standard's own model: two lists that are searched from the front.
#include "p2p/matching/matching.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <list>
#include <random>

namespace weft {
namespace {

bool fits(Envelope pattern, Envelope envelope) {
  return pattern.context == envelope.context &&
         (pattern.source == any_source || pattern.source == envelope.source) &&
         (pattern.tag == any_tag || pattern.tag == envelope.tag);
}

/// Each step is taken by the tables and by the lists, which must agree. A message's payload is its
/// number.
class Matching : public testing::TestWithParam<int> {
 protected:
  struct Arrived {
    Envelope envelope;
    int number;
  };

  ~Matching() override { unexpected_.clear(); }

  int below(int limit) { return static_cast<int>(chance_() % limit); }
  Envelope draw_envelope() {
    return {contexts_per_communicator * below(2), below(width_), below(width_)};
  }
  Envelope draw_pattern(bool wildcards) {
    Envelope pattern = draw_envelope();
    pattern.source = wildcards && below(4) == 0 ? any_source : pattern.source;
    pattern.tag = wildcards && below(4) == 0 ? any_tag : pattern.tag;
    return pattern;
  }

  void arrive(Envelope envelope, int number) {
    const auto expected = std::ranges::find_if(
        receives_, [&](const PostedEntry& entry) { return fits(entry.key, envelope); });
    const PostedEntry* found = posted_.take(envelope);
    ASSERT_EQ(found, expected != receives_.end() ? &*expected : nullptr);
    if (found != nullptr) {
      receives_.erase(expected);
    } else {
      unexpected_.add(Message::make(*sender_, FrameKind::eager, envelope, bytes_of(number)));
      messages_.push_back({envelope, number});
    }
  }

  void receive(Envelope pattern) {
    const auto expected = std::ranges::find_if(
        messages_, [&](const Arrived& each) { return fits(pattern, each.envelope); });
    Message* found = unexpected_.oldest(pattern);
    ASSERT_EQ(found != nullptr, expected != messages_.end());
    if (found != nullptr) {
      const Message::Pointer message = unexpected_.take(*found);
      ASSERT_EQ(leading<int>(message->payload()), expected->number);
      ASSERT_EQ(message->envelope(), expected->envelope);
      messages_.erase(expected);
    } else {
      receives_.emplace_back().key = pattern;
      posted_.add(receives_.back());
    }
  }

  void cancel_one() {
    if (!receives_.empty()) {
      const auto chosen = std::next(receives_.begin(), below(static_cast<int>(receives_.size())));
      posted_.remove(*chosen);
      receives_.erase(chosen);
    }
  }

  void compare_queues() {
    ASSERT_EQ(unexpected_.size(), messages_.size());
    ASSERT_TRUE(std::ranges::equal(posted_.all(), receives_, {}, {},
                                   [](PostedEntry& entry) { return &entry; }));
  }

 private:
  std::mt19937 chance_{static_cast<unsigned>(GetParam())};
  /// Few envelopes give long runs of equal keys, and many make the tables grow.
  int width_ = 1 + GetParam() * GetParam();
  Ref<Peer> sender_ = make_ref<Peer>(weft_process_name{1, 0});
  PostedReceives posted_;
  UnexpectedMessages unexpected_;
  std::list<PostedEntry> receives_;
  std::list<Arrived> messages_;
};

TEST_P(Matching, TheOldestMatchWinsOnBothSides) {
  int number = 0;
  for (int phase = 0; phase < 8; ++phase) {
    // Either queue gets long in turn. The first wildcards meet messages that are already waiting.
    const int arrivals_in_ten = phase % 2 == 0 ? 8 : 2;
    for (int step = 0; step < 500 && !HasFatalFailure(); ++step) {
      if (below(20) == 0) {
        cancel_one();
      } else if (below(10) < arrivals_in_ten) {
        arrive(draw_envelope(), number++);
      } else {
        receive(draw_pattern(phase > 0));
      }
    }
    ASSERT_NO_FATAL_FAILURE(compare_queues()) << "phase " << phase;
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, Matching, testing::Range(0, 8));

TEST(UnexpectedMessages, AnAnnouncementIsFoundOnlyByItsSenderAndId) {
  const Ref<Peer> one = make_ref<Peer>(weft_process_name{1, 0});
  const Ref<Peer> other = make_ref<Peer>(weft_process_name{2, 0});
  const Envelope envelope{0, 0, 7};
  UnexpectedMessages unexpected;
  const auto add = [&](Peer& sender, FrameKind kind, Count size, RequestId send) {
    const Announcement announcement{size, send, Announcement::Follows::nothing};
    unexpected.add(Message::make(sender, kind, envelope, bytes_of(announcement)));
  };
  add(*one, FrameKind::eager, 100, 5);
  add(*other, FrameKind::announcement, 200, 5);
  add(*one, FrameKind::announcement, 300, 4);
  add(*one, FrameKind::announcement, 400, 5);
  const Message* found = unexpected.announcement(*one, 5);
  ASSERT_NE(found, nullptr);
  EXPECT_EQ(found->outcome().bytes, 400);
  EXPECT_EQ(unexpected.announcement(*other, 4), nullptr);
  add(*other, FrameKind::announcement, 500, 4);
  Message* later = unexpected.announcement(*other, 4);
  ASSERT_NE(later, nullptr);
  EXPECT_EQ(unexpected.take(*later)->outcome().bytes, 500);
  EXPECT_EQ(unexpected.announcement(*other, 4), nullptr);
  unexpected.clear();
}

}  // namespace
}  // namespace weft
