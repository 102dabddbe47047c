// Which of the program's communicators a context belongs to. Only reports need to know.
#pragma once

#include "p2p/matching/match_table.hpp"
#include "p2p/message/owner.hpp"
#include "support/immortal.hpp"

namespace weft {

class Directory {
 public:
  /// A part of its owner, so that listing one cannot fail.
  class Entry : MatchEntry {
    friend Directory;
    const Owner* owner_ = nullptr;
  };

  void add(Entry& entry, Context context, const Owner& owner) noexcept {
    entry.key = {.context = context};
    entry.owner_ = &owner;
    table_.insert(entry);
  }
  void remove(Entry& entry) { table_.erase(entry); }

  /// Null unless the program has a handle to a communicator whose own messages use this context.
  const Owner* find(Context context) const {
    const auto* entry = static_cast<const Entry*>(table_.oldest({.context = context}));
    return entry != nullptr ? entry->owner_ : nullptr;
  }

 private:
  MatchTable table_;
};

inline constinit Immortal<Directory> context_directory;

}  // namespace weft
