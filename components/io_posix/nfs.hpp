// Recognising NFS, and getting round what Linux's client remembers of names.
#pragma once

#include <cstdint>
#include <string>

namespace weft::posix {

/// Where a path leads, as far as it exists.
struct Whereabouts {
  bool exists = false;
  bool on_nfs = false;
  /// The `f_type` of its file system.
  std::uint32_t kind = 0;
};

Whereabouts whereabouts_of(const std::string& path);
bool is_on_nfs(int descriptor);

/// For up to a minute, the client trusts what it last learnt of a name, even that there is none.
/// This makes it look up `path`, which starts from the folder `start`, again.
void refresh_name(int start, const std::string& path);

}  // namespace weft::posix
