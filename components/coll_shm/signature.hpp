// What a rank believes a call to be. It goes with each post, and readers compare it with their own.
#pragma once

#include <weft/coll.h>

#include <algorithm>
#include <weft/coll/buffers.hpp>

namespace weft::shm {

/// One word, and not bit fields: those are written apart, and then slow to read together.
class Signature {
 public:
  static constexpr int most_ranks = 1 << 12;
  /// Stands for the kind of a call that has `failed`, and so matches no other rank's.
  static constexpr weft_coll_kind failure = WEFT_COLL_NEIGHBORS;

  Signature() = default;
  /// Sizes beyond 16 TiB all count as that.
  Signature(const weft_coll_call& call, Count bytes)
      : word_(field(std::min(bytes, (Count{1} << 44) - 1), bytes_at) | field(call.root, root_at) |
              field(call.failed != 0 ? failure : call.kind, kind_at) |
              (call.operation != nullptr ? call.operation->id : 0)) {}

  Count bytes() const { return static_cast<Count>(word_ >> bytes_at); }
  int root() const { return static_cast<int>(word_ >> root_at & (most_ranks - 1)); }
  int kind() const { return static_cast<int>(word_ >> kind_at & 15U); }
  int operation() const { return static_cast<int>(word_ & 15U); }
  /// A call that has no root may put the top of a digest of its counts in that place.
  void add_digest(std::uint64_t digest) { word_ |= digest >> 52U << root_at; }

  bool same_call(Signature other) const { return kind() == other.kind() && root() == other.root(); }
  bool operator==(const Signature&) const = default;

 private:
  static constexpr unsigned kind_at = 4;
  static constexpr unsigned root_at = 8;
  static constexpr unsigned bytes_at = 20;

  static std::uint64_t field(Count value, unsigned at) {
    return static_cast<std::uint64_t>(value) << at;
  }

  std::uint64_t word_;
};

/// Throws the error of a rank whose call does not match that of `rank`.
[[noreturn, gnu::cold, gnu::noinline]] void fail_mismatch(Signature mine, Signature theirs,
                                                          int rank);

}  // namespace weft::shm
