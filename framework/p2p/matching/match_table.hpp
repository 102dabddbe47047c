// A hash table from envelopes to the entries filed under them, oldest first. Entries are parts of
// their owners, so filing one allocates nothing.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>
#include <weft/plugin.hpp>

#include "p2p/message/envelope.hpp"

namespace weft {

struct MatchEntry {
  Envelope key;
  MatchEntry* next;
  MatchEntry* previous;
};

/// Entries in the order in which they came.
class MatchList {
 public:
  MatchEntry* first() const { return first_; }

  void append(MatchEntry& entry) {
    entry.next = nullptr;
    entry.previous = last_;
    (last_ != nullptr ? last_->next : first_) = &entry;
    last_ = &entry;
  }

  void erase(MatchEntry& entry) {
    (entry.previous != nullptr ? entry.previous->next : first_) = entry.next;
    (entry.next != nullptr ? entry.next->previous : last_) = entry.previous;
  }

  void erase_first() {
    first_ = first_->next;
    (first_ != nullptr ? first_->previous : last_) = nullptr;
  }

  /// `visit` may file its entry elsewhere.
  template <class Visit>
  void for_each(Visit visit) const {
    for (MatchEntry* entry = first_; entry != nullptr;) {
      visit(*std::exchange(entry, entry->next));
    }
  }

 private:
  MatchEntry* first_ = nullptr;
  MatchEntry* last_ = nullptr;
};

class MatchTable {
 public:
  bool empty() const { return count_ == 0; }
  std::size_t size() const { return count_; }

  /// It cannot fail, so a receive may be posted after other work of its call is under way.
  void insert(MatchEntry& entry) noexcept {
    if (++count_ > bucket_count_) [[unlikely]] {
      grow();
    }
    append(entry);
  }

  void erase(MatchEntry& entry) {
    buckets_[place(entry.key)].erase(entry);
    --count_;
  }

  MatchEntry* oldest(Envelope key) const {
    MatchEntry* entry = empty() ? nullptr : buckets_[place(key)].first();
    while (entry != nullptr && entry->key != key) {
      entry = entry->next;
    }
    return entry;
  }

  /// Entries with equal keys come oldest first. `visit` may file its entry elsewhere.
  template <class Visit>
  void for_each(Visit visit) const {
    for_each_in(buckets_, visit);
  }

 private:
  template <class Visit>
  static void for_each_in(const std::vector<MatchList>& buckets, Visit visit) {
    for (const MatchList& bucket : buckets) {
      bucket.for_each(visit);
    }
  }

  /// Fibonacci hashing, which spreads runs of tags or of ranks evenly.
  std::size_t place(Envelope key) const {
    const std::uint64_t sum = key.context * 3 + (std::int64_t{key.source} << 31) + key.tag;
    return (sum * 0x9E3779B97F4A7C15U) >> shift_;
  }

  void append(MatchEntry& entry) { buckets_[place(entry.key)].append(entry); }

  /// With no memory for more buckets, the chains grow longer.
  [[gnu::noinline]] void grow() noexcept {
    const std::size_t wanted = std::size_t{4} << (64 - shift_);
    std::vector<MatchList> other;
    try {
      other.resize(wanted);
    } catch (const std::bad_alloc&) {
      if (!buckets_.empty()) {
        return;
      }
      or_fatal([&] { other.resize(wanted); });
    }
    buckets_.swap(other);
    bucket_count_ = wanted;
    shift_ -= 2;
    for_each_in(other, [this](MatchEntry& entry) { append(entry); });
  }

  std::vector<MatchList> buckets_;
  std::size_t bucket_count_ = 0;  ///< Spares `insert` working it out.
  std::size_t count_ = 0;
  int shift_ = 60;
};

}  // namespace weft
