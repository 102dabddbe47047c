// The memory that the ranks of one communicator share.
#pragma once

#include <cstddef>
#include <memory>
#include <weft/coll/buffers.hpp>

namespace weft::shm {

inline constexpr Count page_size = 4096;

/// Rank 0 allocates it and the others map it. Ranks let go of it at different times, so rank
/// 0 keeps the memory until the last has.
class CommonMemory {
 public:
  /// Collective. Null on every rank if any cannot take part. One that is not `able` has just
  /// given the host its reason.
  static std::unique_ptr<CommonMemory> share(weft_communicator* communicator, Count size,
                                             bool able);

  CommonMemory() = default;
  CommonMemory(const CommonMemory&) = delete;
  CommonMemory& operator=(const CommonMemory&) = delete;
  ~CommonMemory();

  /// Zeroed at first, and aligned to a page.
  std::byte* start() const;
  /// Whether any of the ranks has to share its CPU.
  bool crowded() const { return crowded_; }

 private:
  struct Header;

  static void free_retired();

  /// How many of them this process has a part in, retired ones included.
  static inline constinit Count count_ = 0;
  /// Those of ours that other ranks may still use.
  static inline constinit Header* retired_ = nullptr;

  Header* header_ = nullptr;
  bool owned_ = false;
  bool agreed_ = false;
  bool crowded_ = false;
};

}  // namespace weft::shm
