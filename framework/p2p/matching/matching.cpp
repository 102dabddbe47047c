// Wildcard receives, and the queue of unexpected messages.
#include "p2p/matching/matching.hpp"

#include <algorithm>

namespace weft {

PostedEntry* PostedReceives::take_among_wildcards(Envelope envelope, PostedEntry* exact) {
  PostedEntry* oldest = exact;
  for (int shape = exact_shape + 1; shape < pattern_shapes; ++shape) {
    auto* entry = static_cast<PostedEntry*>(table_.oldest(pattern_for(envelope, shape)));
    if (entry != nullptr && (oldest == nullptr || entry->number < oldest->number)) {
      oldest = entry;
    }
  }
  if (oldest != nullptr) {
    remove(*oldest);
  }
  return oldest;
}

std::vector<PostedEntry*> PostedReceives::all() const {
  std::vector<PostedEntry*> entries;
  table_.for_each([&](MatchEntry& entry) { entries.push_back(static_cast<PostedEntry*>(&entry)); });
  std::ranges::sort(entries, {}, &PostedEntry::number);
  return entries;
}

Message::Pointer Message::make_blank(Peer& sender, FrameKind kind, Envelope envelope,
                                     std::size_t size) {
  Pointer message(new (recycler.take(sizeof(Message) + size)) Message(sender, kind, size));
  message->entries_[exact_shape].key = envelope;
  return message;
}

Message::Pointer Message::make(Peer& sender, FrameKind kind, Envelope envelope, Bytes payload) {
  Pointer message = make_blank(sender, kind, envelope, payload.size());
  std::ranges::copy(payload, message->room());
  return message;
}

void Message::Deleter::operator()(Message* message) const {
  const std::size_t size = sizeof(Message) + message->payload_size_;
  message->~Message();
  recycler.give_back(message, size);
}

Outcome Message::outcome() const {
  return {envelope().source, envelope().tag,
          kind_ == FrameKind::eager ? Count{payload_size_} : leading<Announcement>(payload()).size};
}

void UnexpectedMessages::file(Message& message, int shape) {
  message.entries_[shape].key = pattern_for(message.envelope(), shape);
  tables_[shape].insert(message.entries_[shape]);
}

void UnexpectedMessages::add(Message::Pointer message) {
  Message& kept = *message.release();
  for (int shape = 0; shape < pattern_shapes; ++shape) {
    if (in_use_[shape]) {
      file(kept, shape);
    }
  }
}

Message* UnexpectedMessages::find(const Envelope& pattern) {
  const int shape = shape_of(pattern);
  if (!in_use_[shape]) [[unlikely]] {
    in_use_[shape] = true;
    tables_[widest_shape].for_each(
        [&](MatchEntry& entry) { file(*Message::owner_of(&entry, widest_shape), shape); });
  }
  return Message::owner_of(tables_[shape].oldest(pattern), shape);
}

Message::Pointer UnexpectedMessages::take(Message& message) {
  for (int shape = 0; shape < pattern_shapes; ++shape) {
    if (in_use_[shape]) {
      tables_[shape].erase(message.entries_[shape]);
    }
  }
  return Message::Pointer(&message);
}

Message* UnexpectedMessages::announcement(const Peer& sender, Envelope envelope,
                                          RequestId send) const {
  for (MatchEntry* entry = tables_[exact_shape].oldest(envelope); entry != nullptr;
       entry = MatchTable::next_oldest(*entry)) {
    Message* message = Message::owner_of(entry, exact_shape);
    if (&message->sender() == &sender && message->kind() == FrameKind::announcement &&
        leading<Announcement>(message->payload()).send == send) {
      return message;
    }
  }
  return nullptr;
}

std::vector<Message*> UnexpectedMessages::all() const {
  std::vector<Message*> messages;
  tables_[widest_shape].for_each(
      [&](MatchEntry& entry) { messages.push_back(Message::owner_of(&entry, widest_shape)); });
  return messages;
}

void UnexpectedMessages::clear() {
  for (Message* message : all()) {
    take(*message);
  }
}

}  // namespace weft
