// Receives that are matched out of order, and the queue of unexpected messages.
#include "p2p/matching/matching.hpp"

#include <algorithm>
#include <weft/copy.hpp>

namespace weft {

void PostedReceives::file(PostedEntry& entry) {
  unfiled_.erase(entry);
  entry.number = ++last_number_;
  filed_wildcards_ += shape_of(entry.key) != exact_shape ? 1 : 0;
  table_.insert(entry);
}

void PostedReceives::remove(PostedEntry& entry) {
  --count_;
  if (entry.number == 0) {
    unfiled_.erase(entry);
  } else {
    filed_wildcards_ -= shape_of(entry.key) != exact_shape ? 1 : 0;
    table_.erase(entry);
  }
}

PostedEntry* PostedReceives::oldest_filed(Envelope envelope) const {
  auto* oldest = static_cast<PostedEntry*>(table_.oldest(envelope));
  for (int shape = exact_shape + 1; filed_wildcards_ != 0 && shape < pattern_shapes; ++shape) {
    auto* entry = static_cast<PostedEntry*>(table_.oldest(pattern_for(envelope, shape)));
    if (entry != nullptr && (oldest == nullptr || entry->number < oldest->number)) {
      oldest = entry;
    }
  }
  return oldest;
}

[[gnu::flatten]] PostedEntry* PostedReceives::search(Envelope envelope) {
  PostedEntry* found = oldest_filed(envelope);
  while (found == nullptr && unfiled_.first() != nullptr) {
    auto& first = *static_cast<PostedEntry*>(unfiled_.first());
    if (matches(first.key, envelope)) {
      found = &first;
    } else {
      file(first);
    }
  }
  if (found != nullptr) {
    remove(*found);
  }
  return found;
}

std::vector<PostedEntry*> PostedReceives::all() const {
  std::vector<PostedEntry*> entries;
  const auto add = [&](MatchEntry& entry) { entries.push_back(static_cast<PostedEntry*>(&entry)); };
  table_.for_each(add);
  std::ranges::sort(entries, {}, &PostedEntry::number);
  unfiled_.for_each(add);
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
  copy_bytes(message->room().data(), payload.data(), payload.size());
  return message;
}

void Message::Deleter::operator()(Message* message) const {
  const std::size_t size = sizeof(Message) + message->capacity_;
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

void UnexpectedMessages::file(Message& message) {
  unfiled_.erase(message.entries_[exact_shape]);
  message.filed_ = true;
  for (int shape = 0; shape < pattern_shapes; ++shape) {
    if (in_use_[shape]) {
      file(message, shape);
    }
  }
}

void UnexpectedMessages::add(Message::Pointer message) {
  if (announcements_ && message->kind() == FrameKind::announcement) [[unlikely]] {
    announcements_->emplace(name_of(*message), message.get());
  }
  unfiled_.append(message.release()->entries_[exact_shape]);
  ++count_;
}

Message* UnexpectedMessages::oldest_filed(const Envelope& pattern) {
  const int shape = shape_of(pattern);
  if (!in_use_[shape]) [[unlikely]] {
    in_use_[shape] = true;
    tables_[widest_shape].for_each(
        [&](MatchEntry& entry) { file(*Message::owner_of(&entry, widest_shape), shape); });
  }
  return Message::owner_of(tables_[shape].oldest(pattern), shape);
}

Message* UnexpectedMessages::search(const Envelope& pattern) {
  if (Message* filed = tables_[exact_shape].empty() ? nullptr : oldest_filed(pattern)) {
    return filed;
  }
  while (Message* first = Message::owner_of(unfiled_.first(), exact_shape)) {
    if (matches(pattern, first->envelope())) {
      return first;
    }
    file(*first);
  }
  return nullptr;
}

Message::Pointer UnexpectedMessages::take(Message& message) {
  if (message.filed_) {
    for (int shape = 0; shape < pattern_shapes; ++shape) {
      if (in_use_[shape]) {
        tables_[shape].erase(message.entries_[shape]);
      }
    }
  } else {
    unfiled_.erase(message.entries_[exact_shape]);
  }
  --count_;
  if (announcements_) [[unlikely]] {
    if (count_ == 0) {
      announcements_.reset();
    } else if (message.kind() == FrameKind::announcement) {
      announcements_->erase(name_of(message));
    }
  }
  return Message::Pointer(&message);
}

UnexpectedMessages::Announcements::key_type UnexpectedMessages::name_of(
    const Message& announcement) {
  return {&announcement.sender(), leading<Announcement>(announcement.payload()).send};
}

Message* UnexpectedMessages::announcement(const Peer& sender, RequestId send) {
  if (!announcements_) {
    auto index = std::make_unique<Announcements>();
    for (Message* message : all()) {
      if (message->kind() == FrameKind::announcement) {
        index->emplace(name_of(*message), message);
      }
    }
    announcements_ = std::move(index);
  }
  const auto found = announcements_->find({&sender, send});
  return found != announcements_->end() ? found->second : nullptr;
}

std::vector<Message*> UnexpectedMessages::all() const {
  std::vector<Message*> messages;
  // A table's buckets outlast its entries.
  if (!tables_[widest_shape].empty()) {
    tables_[widest_shape].for_each(
        [&](MatchEntry& entry) { messages.push_back(Message::owner_of(&entry, widest_shape)); });
  }
  unfiled_.for_each(
      [&](MatchEntry& entry) { messages.push_back(Message::owner_of(&entry, exact_shape)); });
  return messages;
}

void UnexpectedMessages::clear() {
  for (Message* message : all()) {
    take(*message);
  }
}

}  // namespace weft
