// Matching: receives that wait for a message, and messages that wait for a receive. Both sides find
// the oldest match in constant time, with wildcards or without.
//
// Most programs match in order. So each side keeps its newest entries in a plain list, and files
// one in a hash table only when a search passes over it. What is filed is older than what is not.
#pragma once

#include <array>
#include <map>
#include <memory>

#include "p2p/matching/match_table.hpp"
#include "p2p/message/frames.hpp"
#include "p2p/message/request.hpp"
#include "p2p/message/signature.hpp"
#include "runtime/peers/peer.hpp"
#include "support/immortal.hpp"

namespace weft {

/// A pattern's shape says which wildcards it has: 1 for the source, plus 2 for the tag.
inline constexpr int pattern_shapes = 4;
inline constexpr int exact_shape = 0;
inline constexpr int widest_shape = 3;

inline int shape_of(Envelope pattern) {
  return (pattern.source == any_source ? 1 : 0) | (pattern.tag == any_tag ? 2 : 0);
}

/// The one pattern of a shape that matches an envelope.
inline Envelope pattern_for(Envelope envelope, int shape) {
  return {envelope.context, (shape & 1) != 0 ? any_source : envelope.source,
          (shape & 2) != 0 ? any_tag : envelope.tag};
}

inline bool matches(const Envelope& pattern, Envelope envelope) {
  return pattern.context == envelope.context &&
         (pattern.source == envelope.source || pattern.source == any_source) &&
         (pattern.tag == envelope.tag || pattern.tag == any_tag);
}

/// A receive, whose key is its pattern.
struct PostedEntry : MatchEntry {
  /// Counts from 1 in the order of posting, and is 0 until the receive is filed.
  std::uint64_t number;
};

class PostedReceives {
 public:
  bool empty() const { return count_ == 0; }
  std::size_t size() const { return count_; }

  void add(PostedEntry& entry) {
    entry.number = 0;
    unfiled_.append(entry);
    ++count_;
  }

  void remove(PostedEntry& entry);

  /// Removes the oldest receive that matches, if any does.
  PostedEntry* take(Envelope envelope) {
    if (empty()) {
      return nullptr;
    }
    PostedEntry* next = next_in_line();
    if (next == nullptr || !matches(next->key, envelope)) [[unlikely]] {
      return search(envelope);
    }
    remove_next_in_line();
    return next;
  }

  /// The oldest receive, unless it is filed.
  PostedEntry* next_in_line() const {
    return table_.empty() ? static_cast<PostedEntry*>(unfiled_.first()) : nullptr;
  }
  void remove_next_in_line() {
    unfiled_.erase_first();
    --count_;
  }

  /// In the order of posting.
  std::vector<PostedEntry*> all() const;

 private:
  [[gnu::noinline]] PostedEntry* search(Envelope envelope);
  PostedEntry* oldest_filed(Envelope envelope) const;
  void file(PostedEntry& entry);

  std::size_t count_ = 0;
  MatchList unfiled_;
  MatchTable table_;
  std::uint64_t last_number_ = 0;
  std::int64_t filed_wildcards_ = 0;
};

class OwnSend;

/// An eager frame or an announcement that came before its receive. The payload follows it.
class Message {
 public:
  struct Deleter {
    void operator()(Message* message) const;
  };
  using Pointer = std::unique_ptr<Message, Deleter>;

  static Pointer make(Peer& sender, FrameKind kind, Envelope envelope, Bytes payload);
  /// With a payload that is still to be written into its `room`.
  static Pointer make_blank(Peer& sender, FrameKind kind, Envelope envelope, std::size_t size);

  Envelope envelope() const { return entries_[exact_shape].key; }
  Peer& sender() const { return *sender_; }
  FrameKind kind() const { return kind_; }
  Bytes payload() const { return {reinterpret_cast<const std::byte*>(this + 1), payload_size_}; }
  std::span<std::byte> room() { return {reinterpret_cast<std::byte*>(this + 1), payload_size_}; }
  /// Changes the payload's size, unless it would then be longer than it was made.
  bool resize(std::size_t size) {
    payload_size_ = size <= capacity_ ? size : payload_size_;
    return size <= capacity_;
  }
  /// What a probe reports.
  Outcome outcome() const;

 private:
  friend class UnexpectedMessages;

  Message(Peer& sender, FrameKind kind, std::size_t payload_size)
      : sender_(&sender), kind_(kind), payload_size_(payload_size), capacity_(payload_size) {}
  static Message* owner_of(MatchEntry* entry, int shape) {
    return entry != nullptr ? reinterpret_cast<Message*>(entry - shape) : nullptr;
  }

  std::array<MatchEntry, pattern_shapes> entries_;  // First, for `owner_of`.
  Ref<Peer> sender_;
  FrameKind kind_;
  std::uint32_t payload_size_;
  std::uint32_t capacity_;
  bool filed_ = false;

 public:
  std::unique_ptr<Signature> signature;
  /// The send of this very process in whose buffer the data still lies, or null.
  OwnSend* lender = nullptr;
};

/// A message is filed under the pattern of every shape that searches have asked for so far.
class UnexpectedMessages {
 public:
  std::size_t size() const { return count_; }
  void add(Message::Pointer message);
  Message* oldest(const Envelope& pattern) { return count_ == 0 ? nullptr : search(pattern); }
  Message::Pointer take(Message& message);
  /// The announcement of this send, if it is still here.
  Message* announcement(const Peer& sender, RequestId send);
  /// Those of one context come in order.
  std::vector<Message*> all() const;
  void clear();

 private:
  using Announcements = std::map<std::pair<const Peer*, RequestId>, Message*>;

  [[gnu::noinline]] Message* search(const Envelope& pattern);
  Message* oldest_filed(const Envelope& pattern);
  void file(Message& message);
  void file(Message& message, int shape);
  static Announcements::key_type name_of(const Message& announcement);

  std::size_t count_ = 0;
  /// Linked by their exact entries.
  MatchList unfiled_;
  /// Null unless a send has been cancelled since the queue was last empty.
  std::unique_ptr<Announcements> announcements_;
  std::array<MatchTable, pattern_shapes> tables_;
  /// The widest table has each context's messages in order, so the others can be made from it.
  std::array<bool, pattern_shapes> in_use_{true, false, false, true};
};

inline constinit Immortal<PostedReceives> posted_receives;
inline constinit Immortal<UnexpectedMessages> unexpected_messages;

}  // namespace weft
