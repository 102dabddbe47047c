// Info objects: ordered sets of keys and values.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "mpi/base/handles.hpp"
#include "support/ref.hpp"

namespace weft {

/// Keys stay in the order in which they were first set.
class Info : public Counted {
 public:
  struct Entry {
    std::string key;
    std::string value;
    /// Rises along the order of keys.
    std::uint64_t serial;
  };

  static Info& from(MPI_Info handle, const char* argument = nullptr);
  /// Null for MPI_INFO_NULL.
  static const Info* from_optional(MPI_Info handle, const char* argument = nullptr) {
    return handle == MPI_INFO_NULL ? nullptr : &from(handle, argument);
  }
  /// A copy of `source`, or an empty object for null.
  static Ref<Info> copy_of(const Info* source);

  /// Null if the key is not set. The pointer lasts until the next change.
  const std::string* find(std::string_view key) const;
  /// Hints are advice: a value that is not "true" or "false", or not a number, counts as not set.
  std::optional<bool> boolean(std::string_view key) const;
  std::optional<std::int64_t> integer(std::string_view key) const;
  const std::vector<std::unique_ptr<Entry>>& entries() const { return entries_; }

  void set(std::string_view key, std::string_view value);
  /// Whether the key was set.
  bool erase(std::string_view key);

 private:
  Entry* locate(std::string_view key) const;

  std::vector<std::unique_ptr<Entry>> entries_;
  /// Empty while there are few keys, and otherwise has them all.
  std::unordered_map<std::string_view, Entry*> index_;
};

/// Under the TablesLock.
inline constinit HandleTable<Info, MPI_Info> info_handles{HandleKind::info};

MPI_Info publish(const Ref<Info>& info);

}  // namespace weft
