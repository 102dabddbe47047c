// What a rank believes a call to be. It goes with each post, and readers compare it with their own.
#pragma once

#include <weft/coll.h>

#include <algorithm>
#include <bit>
#include <weft/coll/buffers.hpp>

namespace weft::shm {

struct Signature {
  static constexpr int most_ranks = 1 << 12;

  /// Sizes beyond 16 TiB all count as that.
  std::uint64_t bytes : 44;
  /// A reduce-scatter has a digest of its counts here.
  std::uint64_t root : 12;
  std::uint64_t kind : 4;
  std::uint64_t operation : 4;

  bool same_call(Signature other) const { return kind == other.kind && root == other.root; }
  friend bool operator==(Signature left, Signature right) {
    return std::bit_cast<std::uint64_t>(left) == std::bit_cast<std::uint64_t>(right);
  }
};

inline Signature signature_of(const weft_coll_call& call, Count bytes) {
  constexpr Count most_bytes = (Count{1} << 44) - 1;
  const auto field = [](auto value) { return static_cast<std::uint64_t>(value); };
  return {field(std::min(bytes, most_bytes)), field(call.root), field(call.kind),
          call.operation != nullptr ? field(call.operation->id) : 0};
}

/// Throws the error of a rank whose call does not match that of `rank`.
[[noreturn, gnu::cold]] void fail_mismatch(Signature mine, Signature theirs, int rank);

}  // namespace weft::shm
