// The memory that the ranks of one communicator share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <weft/coll/buffers.hpp>

namespace weft::shm {

/// Rank 0 allocates it and the others map it. Ranks let go of it at different times, so rank 0
/// keeps the memory until the last has. It then keeps some for later communicators of that size,
/// whose ranks find it mapped and its pages in place. Their rounds count on, so nothing is zeroed.
class CommonMemory {
 public:
  static constexpr std::size_t cleared_size = 128;

  /// Collective. Null on every rank if any cannot take part. One that is not `able` has just
  /// given the host its reason. `plans` is for `plans_in_step`.
  static std::unique_ptr<CommonMemory> share(weft_communicator* communicator, Count size, bool able,
                                             std::uint64_t plans);

  CommonMemory() = default;
  CommonMemory(const CommonMemory&) = delete;
  CommonMemory& operator=(const CommonMemory&) = delete;
  ~CommonMemory();

  /// Aligned to 256 bytes. It is zeroed, or as rounds before `first_round` have left it.
  std::byte* start() const;
  std::uint64_t first_round() const { return first_round_; }
  /// Before letting go, says that this rank has used no round from `next` on.
  void note_rounds_before(std::uint64_t next) const;
  /// A few more bytes, which always start as zeros.
  void* cleared() const;
  /// Whether all ranks passed the same `plans`.
  bool plans_in_step() const { return plans_in_step_; }
  /// Whether any of the ranks has to share its CPU.
  bool crowded() const { return crowded_; }

  /// New memory costs as much as thousands of calls save, in system calls and page faults. So once
  /// a process has allocated a few, each further one must be earned by calls on any communicator.
  static void count_call() { ++calls_; }

  /// How many times this process has handed out a spare.
  static inline constinit std::uint64_t reuses = 0;

 private:
  struct Header;
  struct User;
  enum class Stage : std::uint8_t {
    unused,
    /// The ranks' answers were interrupted, so some may be using it and others never say that they
    /// are not. Rank 0 leaves it alone for good, and the others do not write to it.
    in_doubt,
    agreed
  };
  /// It is spoiled once only dead ranks have not let go: nobody knows which rounds those have used.
  enum class Vacancy : std::uint8_t { in_use, spare, spoiled };

  bool owned() const { return rank_ == 0; }
  static Vacancy vacancy_of(Header& header);
  static bool afford_new();
  static Header* take_spare(Count size);
  static void free_spares(Count kept);

  /// How many of them this process has a part in, retired ones included.
  static inline constinit Count count_ = 0;
  static inline constinit Count calls_ = 0;
  /// The count of calls at which all new memory so far will have been earned.
  static inline constinit Count earned_at_ = 0;
  /// Those of ours that we have let go of, latest first. One that all have is a spare.
  static inline constinit Header* retired_ = nullptr;

  Header* header_ = nullptr;
  std::uint64_t first_round_ = 0;
  int rank_ = 0;
  Stage stage_ = Stage::unused;
  bool plans_in_step_ = false;
  bool crowded_ = false;
};

}  // namespace weft::shm
