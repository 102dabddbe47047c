// The component's parameters, which must be the same on all ranks of a communicator.
#pragma once

#include <optional>
#include <weft/coll/buffers.hpp>
#include <weft/copy/engine.hpp>

namespace weft::shm {

inline constexpr Count page_size = 4096;

enum class TreeUse : std::uint8_t { automatic, always, never };

struct Tuning {
  Count warm_up;
  Count max_communicators;
  Count piece_size;  ///< Whole pages.
  Count slice_threshold;
  TreeUse tree;
  Count tree_fan;
  Count tree_limit;
  Count pair_limit;
  Count pair_reduce_limit;
  Count alltoall_limit;
  /// Empty if the copy engine chooses.
  std::optional<Stores> stores;
};

inline constinit Tuning tuning{};

}  // namespace weft::shm
