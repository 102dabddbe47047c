// The attributes of one object. Any callback may change them, so nothing that points into the list
// is kept across one.
#include "mpi/attribute/attributes.hpp"

#include <cstring>
#include <utility>
#include <vector>

#include "mpi/attribute/keyval.hpp"
#include "p2p/matching/match_table.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

/// The attributes of all objects.
constinit Immortal<MatchTable> attribute_table;

Envelope attribute_key(const Attributes* home, int keyval) {
  return {.context = reinterpret_cast<std::uintptr_t>(home), .source = keyval};
}

}  // namespace

struct Attributes::Entry : MatchEntry, Recycled {
  Ref<Keyval> keyval;
  void* value;
  Entry* older;
  Entry* newer = nullptr;
  /// Its delete callback is running, and is not run again if that deletes the attribute too.
  bool leaving = false;
};

Attributes::Entry* Attributes::locate(int keyval) const {
  return static_cast<Entry*>(attribute_table->oldest(attribute_key(this, keyval)));
}

void Attributes::append(Keyval& keyval, void* value) {
  auto* entry = new Entry{{attribute_key(this, keyval.number())}, {}, &keyval, value, newest_};
  if (newest_ != nullptr) {
    newest_->newer = entry;
  }
  newest_ = entry;
  attribute_table->insert(*entry);
}

void Attributes::remove(Entry& entry) {
  attribute_table->erase(entry);
  (entry.newer != nullptr ? entry.newer->older : newest_) = entry.older;
  if (entry.older != nullptr) {
    entry.older->newer = entry.newer;
  }
  delete &entry;
}

void Attributes::set(void* owner, int keyval, void* value) {
  if (newest_ != nullptr && newest_->keyval->number() == keyval && !newest_->keyval->deletes()) {
    newest_->value = value;
    return;
  }
  const Ref<Keyval> key = &Keyval::from(keyval, kind_);
  erase(owner, keyval);
  append(*key, value);
}

std::optional<void*> Attributes::find(int keyval) const {
  void* value = nullptr;
  int found = 0;
  get(keyval, &value, found);
  return found != 0 ? std::optional(value) : std::nullopt;
}

void Attributes::get(int keyval, void* value, int& found) const {
  if (const Entry* entry = locate(keyval)) {
    std::memcpy(value, &entry->value, sizeof(void*));
    found = 1;
    return;
  }
  if (!Keyval::predefined(keyval, kind_)) {
    Keyval::from(keyval, kind_);
  }
  found = 0;
}

void Attributes::erase(void* owner, int keyval) {
  const Ref<Keyval> key = &Keyval::from(keyval, kind_);
  Entry* const entry = locate(keyval);
  if (entry != nullptr && !std::exchange(entry->leaving, true)) {
    try {
      key->delete_value(owner, entry->value);
    } catch (...) {
      if (Entry* kept = locate(keyval)) {
        kept->leaving = false;
      }
      throw;
    }
  }
  if (Entry* gone = locate(keyval)) {
    remove(*gone);
  }
}

void Attributes::copy_to(void* owner, Attributes& copy) const {
  std::vector<Ref<Keyval>> at_start;
  for (const Entry* entry = newest_; entry != nullptr; entry = entry->older) {
    at_start.push_back(entry->keyval);
  }
  for (; !at_start.empty(); at_start.pop_back()) {
    Keyval& keyval = *at_start.back();
    const Entry* entry = locate(keyval.number());
    if (const auto copied =
            entry != nullptr ? keyval.copy_value(owner, entry->value) : std::nullopt) {
      copy.append(keyval, *copied);
    }
  }
}

void Attributes::clear(void* owner) {
  while (newest_ != nullptr) {
    erase(owner, newest_->keyval->number());
  }
}

}  // namespace weft
