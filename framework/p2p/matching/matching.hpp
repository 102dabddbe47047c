// Matching: receives that wait for a message, and messages that wait for a receive. Both sides find
// the oldest match in constant time, with wildcards or without.
#pragma once

#include <array>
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

/// A receive, filed under its pattern and numbered in the order of posting.
struct PostedEntry : MatchEntry {
  std::uint64_t number;
};

class PostedReceives {
 public:
  bool empty() const { return table_.empty(); }
  std::size_t size() const { return table_.size(); }

  void add(PostedEntry& entry) {
    entry.number = next_number_++;
    wildcards_ += shape_of(entry.key) != exact_shape ? 1 : 0;
    table_.insert(entry);
  }

  void remove(PostedEntry& entry) {
    wildcards_ -= shape_of(entry.key) != exact_shape ? 1 : 0;
    table_.erase(entry);
  }

  /// Removes the oldest receive that matches, if any does.
  PostedEntry* take(Envelope envelope) {
    auto* entry = static_cast<PostedEntry*>(table_.oldest(envelope));
    if (wildcards_ != 0) {
      return take_among_wildcards(envelope, entry);
    }
    if (entry != nullptr) {
      table_.erase(*entry);
    }
    return entry;
  }

  /// In the order of posting.
  std::vector<PostedEntry*> all() const;

 private:
  PostedEntry* take_among_wildcards(Envelope envelope, PostedEntry* exact);

  MatchTable table_;
  std::uint64_t next_number_ = 0;
  std::int64_t wildcards_ = 0;
};

/// An eager frame or an announcement that came before its receive. The payload follows it.
class Message {
 public:
  struct Deleter {
    void operator()(Message* message) const;
  };
  using Pointer = std::unique_ptr<Message, Deleter>;

  static Pointer make(Peer& sender, FrameKind kind, Envelope envelope, Bytes payload);
  /// With a payload that is still to be written, at `room`.
  static Pointer make_blank(Peer& sender, FrameKind kind, Envelope envelope, std::size_t size);
  std::byte* room() { return reinterpret_cast<std::byte*>(this + 1); }

  Envelope envelope() const { return entries_[exact_shape].key; }
  Peer& sender() const { return *sender_; }
  FrameKind kind() const { return kind_; }
  Bytes payload() const { return {reinterpret_cast<const std::byte*>(this + 1), payload_size_}; }
  /// What a probe reports.
  Outcome outcome() const;

 private:
  friend class UnexpectedMessages;

  Message(Peer& sender, FrameKind kind, std::size_t payload_size)
      : sender_(&sender), kind_(kind), payload_size_(payload_size) {}
  static Message* owner_of(MatchEntry* entry, int shape) {
    return entry != nullptr ? reinterpret_cast<Message*>(entry - shape) : nullptr;
  }

  std::array<MatchEntry, pattern_shapes> entries_;  // First, for `owner_of`.
  Ref<Peer> sender_;
  FrameKind kind_;
  std::uint32_t payload_size_;

 public:
  std::unique_ptr<Signature> signature;
};

/// Each message is filed under the pattern of every shape that receives have asked for so far.
class UnexpectedMessages {
 public:
  std::size_t size() const { return tables_[exact_shape].size(); }
  void add(Message::Pointer message);
  Message* oldest(const Envelope& pattern) {
    return tables_[exact_shape].empty() ? nullptr : find(pattern);
  }
  Message::Pointer take(Message& message);
  /// The announcement of this send, if it is still here.
  Message* announcement(const Peer& sender, Envelope envelope, RequestId send) const;
  std::vector<Message*> all() const;
  void clear();

 private:
  Message* find(const Envelope& pattern);
  void file(Message& message, int shape);

  std::array<MatchTable, pattern_shapes> tables_;
  /// The widest table has each context's messages in order, so the others can be made from it.
  std::array<bool, pattern_shapes> in_use_{true, false, false, true};
};

inline constinit Immortal<PostedReceives> posted_receives;
inline constinit Immortal<UnexpectedMessages> unexpected_messages;

}  // namespace weft
