// The attributes of one object. Any callback may change them, so nothing that points into the list
// is kept across one.
#include "mpi/attribute/attributes.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "mpi/attribute/keyval.hpp"

namespace weft {

struct Attributes::Entry {
  int number() const { return keyval->number(); }

  Ref<Keyval> keyval;
  void* value;
  /// Its delete callback is running, and is not run again if that deletes the attribute too.
  bool leaving = false;
};

Attributes::Attributes(HandleKind kind) : kind_(kind) {}

Attributes::~Attributes() = default;

void Attributes::set(void* owner, int keyval, void* value) {
  Ref<Keyval> key = &Keyval::from(keyval, kind_);
  erase(owner, keyval);
  entries_.push_back({std::move(key), value});
}

std::optional<void*> Attributes::find(int keyval) const {
  const auto found = std::ranges::find(entries_, keyval, &Entry::number);
  if (found != entries_.end()) {
    return found->value;
  }
  if (!Keyval::predefined(keyval, kind_)) {
    Keyval::from(keyval, kind_);
  }
  return std::nullopt;
}

void Attributes::get(int keyval, void* value, int& found) const {
  const std::optional<void*> stored = find(keyval);
  found = stored ? 1 : 0;
  if (stored) {
    std::memcpy(value, &*stored, sizeof(void*));
  }
}

void Attributes::erase(void* owner, int keyval) {
  const Ref<Keyval> key = &Keyval::from(keyval, kind_);
  const auto locate = [&] { return std::ranges::find(entries_, keyval, &Entry::number); };
  const auto entry = locate();
  if (entry != entries_.end() && !std::exchange(entry->leaving, true)) {
    try {
      key->delete_value(owner, entry->value);
    } catch (...) {
      if (const auto kept = locate(); kept != entries_.end()) {
        kept->leaving = false;
      }
      throw;
    }
  }
  if (const auto gone = locate(); gone != entries_.end()) {
    entries_.erase(gone);
  }
}

void Attributes::copy_to(void* owner, Attributes& copy) const {
  const std::vector<Entry> at_start = entries_;
  for (const Entry& entry : at_start) {
    const std::optional<void*> value = find(entry.number());
    if (const auto copied = value ? entry.keyval->copy_value(owner, *value) : std::nullopt) {
      copy.entries_.push_back({entry.keyval, *copied});
    }
  }
}

void Attributes::clear(void* owner) {
  while (!entries_.empty()) {
    erase(owner, entries_.back().number());
  }
}

}  // namespace weft
