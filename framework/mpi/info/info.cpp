// Info objects, and the calls that read and change them.
#include "mpi/info/info.hpp"

#include <strings.h>

#include <algorithm>
#include <charconv>
#include <span>

#include "calls/info.hpp"
#include "mpi/base/bad_handle.hpp"
#include "mpi/base/locks.hpp"
#include "mpi/base/text.hpp"
#include "mpi/info/environment.hpp"

namespace weft {
namespace {

/// Up to this many keys, a search is quicker than a hash.
constexpr std::size_t few_keys = 16;

/// A hint's value without the spaces round it; empty if it is not set.
std::string trimmed_hint(const std::string* value) {
  const std::size_t first = value != nullptr ? value->find_first_not_of(' ') : std::string::npos;
  if (first == std::string::npos) {
    return {};
  }
  return value->substr(first, value->find_last_not_of(' ') + 1 - first);
}

std::string_view checked_text(const char* text, const char* argument, std::size_t limit,
                              int error_class) {
  if (text == nullptr) {
    fail(error_class, "argument '{}' is a null pointer", argument);
  }
  const std::string_view whole = text;
  if (whole.size() > limit) {
    fail(error_class, "argument '{}' has {} characters, and the limit is {}", argument,
         whole.size(), limit);
  }
  return whole;
}

/// With its closing null, a key fits the MPI_MAX_INFO_KEY bytes that programs set aside for one.
std::string_view checked_key(const char* text) {
  const std::string_view key = checked_text(text, "key", MPI_MAX_INFO_KEY - 1, MPI_ERR_INFO_KEY);
  if (key.empty()) {
    fail(MPI_ERR_INFO_KEY, "argument 'key' is empty");
  }
  return key;
}

const std::string* look_up(const Info& info, const char* key, int& flag) {
  const std::string* value = info.find(checked_key(key));
  flag = value != nullptr ? 1 : 0;
  return value;
}

}  // namespace

Info& Info::from(MPI_Info handle, const char* argument) {
  const TablesLock lock;
  return handle == MPI_INFO_ENV ? environment_info()
                                : find_or_fail(info_handles, HandleKind::info, handle, argument);
}

Ref<Info> Info::copy_of(const Info* source) {
  Ref<Info> copy = make_ref<Info>();
  if (source != nullptr) {
    for (const auto& entry : source->entries_) {
      copy->set(entry->key, entry->value);
    }
  }
  return copy;
}

Info::Entry* Info::locate(std::string_view key) const {
  if (!index_.empty()) {
    const auto found = index_.find(key);
    return found != index_.end() ? found->second : nullptr;
  }
  const auto found = std::ranges::find(entries_, key, &Entry::key);
  return found != entries_.end() ? found->get() : nullptr;
}

const std::string* Info::find(std::string_view key) const {
  const Entry* entry = locate(key);
  return entry != nullptr ? &entry->value : nullptr;
}

std::optional<bool> Info::boolean(std::string_view key) const {
  const std::string text = trimmed_hint(find(key));
  if (strcasecmp(text.c_str(), "true") == 0) {
    return true;
  }
  return strcasecmp(text.c_str(), "false") == 0 ? std::optional(false) : std::nullopt;
}

std::optional<std::int64_t> Info::integer(std::string_view key) const {
  const std::string text = trimmed_hint(find(key));
  const char* end = text.data() + text.size();
  std::int64_t value = 0;
  const auto result = std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), end, value);
  return result.ec == std::errc() && result.ptr == end ? std::optional(value) : std::nullopt;
}

void Info::set(std::string_view key, std::string_view value) {
  if (Entry* entry = locate(key)) {
    entry->value = value;
    return;
  }
  const std::uint64_t serial = entries_.empty() ? 0 : entries_.back()->serial + 1;
  entries_.push_back(std::make_unique<Entry>(Entry{std::string(key), std::string(value), serial}));
  if (entries_.size() <= few_keys && index_.empty()) {
    return;
  }
  try {
    for (const auto& entry : std::span(entries_).subspan(index_.size())) {
      index_.emplace(entry->key, entry.get());
    }
  } catch (const std::bad_alloc&) {
    index_.clear();
  }
}

bool Info::erase(std::string_view key) {
  const Entry* entry = locate(key);
  if (entry != nullptr) {
    index_.erase(key);
    entries_.erase(std::ranges::lower_bound(entries_, entry->serial, {}, &Entry::serial));
  }
  return entry != nullptr;
}

MPI_Info publish(const Ref<Info>& info) {
  const TablesLock lock;
  const MPI_Info handle = info_handles.add(info.get());
  info->retain();
  return handle;
}

void calls::info_create(MPI_Info& info) {
  info = publish(make_ref<Info>());
}

void calls::info_dup(Info& info, MPI_Info& newinfo) {
  newinfo = publish(Info::copy_of(&info));
}

void calls::info_free(MPI_Info& info) {
  if (info == MPI_INFO_ENV) {
    fail(MPI_ERR_INFO, "MPI_INFO_ENV is predefined, and cannot be freed");
  }
  const TablesLock lock;
  const Info& object = Info::from(info);
  info_handles.remove(info);
  object.release();
  info = MPI_INFO_NULL;
}

void calls::info_set(Info& info, const char* key, const char* value) {
  const std::string_view name = checked_key(key);
  info.set(name, checked_text(value, "value", MPI_MAX_INFO_VAL, MPI_ERR_INFO_VALUE));
}

void calls::info_delete(Info& info, const char* key) {
  if (!info.erase(checked_key(key))) {
    fail(MPI_ERR_INFO_NOKEY, "the key '{}' is not set", key);
  }
}

void calls::info_get(Info& info, const char* key, int valuelen, char* value, int& flag) {
  const std::string* found = look_up(info, key, flag);
  if (found != nullptr && value != nullptr) {
    copy_text(*found, value, static_cast<std::size_t>(valuelen) + 1);
  }
}

void calls::info_get_valuelen(Info& info, const char* key, int& valuelen, int& flag) {
  if (const std::string* found = look_up(info, key, flag)) {
    valuelen = static_cast<int>(found->size());
  }
}

void calls::info_get_string(Info& info, const char* key, int& buflen, char* value, int& flag) {
  if (buflen < 0) {
    fail(MPI_ERR_ARG, "argument 'buflen' is {}, but may not be negative", buflen);
  }
  if (const std::string* found = look_up(info, key, flag)) {
    if (buflen > 0) {
      copy_text(*found, value, buflen);
    }
    buflen = static_cast<int>(found->size()) + 1;
  }
}

void calls::info_get_nkeys(Info& info, int& nkeys) {
  nkeys = static_cast<int>(info.entries().size());
}

void calls::info_get_nthkey(Info& info, int n, char* key) {
  if (static_cast<std::size_t>(n) >= info.entries().size()) {
    fail(MPI_ERR_ARG, "argument 'n' is {}, but the info object has {} keys", n,
         info.entries().size());
  }
  copy_text(info.entries()[n]->key, key, MPI_MAX_INFO_KEY);
}

}  // namespace weft
