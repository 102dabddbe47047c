// Short operations that the core carries out itself, through the osc's views. Each function takes
// only what is plainly right. Otherwise it answers false and has done nothing, and the general way,
// which has the words for every error, takes over.
#pragma once

#include <atomic>
#include <cstring>
#include <weft/osc/local.hpp>

#include "mpi/operation/operation.hpp"
#include "mpi/window/window.hpp"

namespace weft {

/// Buffers as the program gave them, not yet checked.
struct Local {
  const void* base;
  Count count;
  const Datatype& type;

  weft_buffer checked(const char* argument) const {
    return checked_buffer(base, count, type, argument).plain();
  }
};

struct Remote {
  int rank;
  Count displacement;
  Count count;
  const Datatype& type;
};

enum class Direction { put, get };

/// From here on a call of the osc costs little beside the copy, and the osc may know a better way.
inline constexpr std::uint64_t longest_direct_access = 8192;

/// Finds the bytes that `count` items fill from their address on, unless they are none or too many.
[[gnu::always_inline]] inline bool is_short_run(Count count, const Datatype& type,
                                                std::uint64_t& size) {
  return type.dense != 0 && type.true_lower_bound == 0 &&
         !__builtin_mul_overflow(static_cast<std::uint64_t>(count),
                                 static_cast<std::uint64_t>(type.size), &size) &&
         size - 1 < longest_direct_access;
}

/// Finds `size` bytes of the target, if they are in view and an epoch is open to them.
[[gnu::always_inline]] inline bool is_in_view(const Window& window, const Remote& remote,
                                              std::uint64_t size, std::byte*& bytes) {
  if (window.views() == nullptr || remote.rank < 0 || !window.epochs.admits(remote.rank)) {
    return false;
  }
  const weft_osc_member& member = window.viewed_member(remote.rank);
  std::uint64_t offset = 0;
  std::uint64_t end = 0;
  if (__builtin_mul_overflow(static_cast<std::uint64_t>(remote.displacement),
                             static_cast<std::uint64_t>(member.displacement_unit), &offset) ||
      __builtin_add_overflow(offset, size, &end) || end > member.size) {
    return false;
  }
  bytes = static_cast<std::byte*>(window.views()[remote.rank].base) + offset;
  return true;
}

[[gnu::always_inline]] inline bool have_one_shape(const Local& local, const Remote& remote) {
  return &local.type == &remote.type && local.count == remote.count;
}

template <Direction direction>
[[gnu::always_inline]] inline bool transfer_directly(Window& window, const Local& local,
                                                     const Remote& remote) {
  std::uint64_t size = 0;
  std::uint64_t remote_size = 0;
  std::byte* target = nullptr;
  if (!is_short_run(local.count, local.type, size) || is_special_address(local.base) ||
      !(have_one_shape(local, remote) ||
        (is_short_run(remote.count, remote.type, remote_size) && remote_size == size)) ||
      !is_in_view(window, remote, size, target)) [[unlikely]] {
    return false;
  }
  if constexpr (direction == Direction::put) {
    window.stores.add();
    move_bytes(target, local.base, size);
  } else {
    move_bytes(const_cast<void*>(local.base), target, size);
  }
  return true;
}

/// An update whose buffers all have the target's count and type.
struct AlikeUpdate {
  const Operation& operation;
  const void* operand;
  /// These are null if the call has none.
  void* result = nullptr;
  const void* compare = nullptr;
};

template <class Word>
[[gnu::always_inline]] inline Word word_at(const void* place) {
  Word word;
  std::memcpy(&word, place, sizeof word);
  return word;
}

/// For an operation that needs no kernel. The result may lie where the value to compare does.
template <class Word>
[[gnu::always_inline]] inline void update_word(const AlikeUpdate& update, weft_operation_id id,
                                               std::byte* target) {
  const Word before = word_at<Word>(target);
  if (id != WEFT_OP_NO_OP &&
      (update.compare == nullptr || word_at<Word>(update.compare) == before)) {
    const Word after = word_at<Word>(update.operand) + (id == WEFT_OP_SUM ? before : 0);
    std::memcpy(target, &after, sizeof after);
  }
  if (update.result != nullptr) {
    std::memcpy(update.result, &before, sizeof before);
  }
}

/// Runs `change` while other updates of the rank are kept out, unless one is under way.
template <class Change>
[[gnu::always_inline]] inline bool try_to_update(Window& window, int rank, bool stores,
                                                 Change change) {
  const std::atomic_ref updating(*window.views()[rank].updating);
  if (std::uint32_t nobody = 0; !updating.compare_exchange_strong(
          nobody, window.updater(), std::memory_order_acquire)) [[unlikely]] {
    return false;
  }
  change();
  updating.store(0, std::memory_order_release);
  if (stores) {
    window.stores.add();
  }
  return true;
}

[[gnu::noinline]] inline bool update_by_kernel(Window& window, AlikeUpdate update, int rank,
                                               Buffer target) {
  const bool stores = update.operation.id != WEFT_OP_NO_OP;
  const weft_kernel kernel = update.operation.kernel(*target.layout);
  return kernel != nullptr && try_to_update(window, rank, stores, [&] {
           if (update.result != nullptr) {
             move_bytes(update.result, target.base, target.size());
           }
           if (stores) {
             kernel(update.operand, target.base, target.base, target.count);
           }
         });
}

/// The caller has checked the addresses of the result and of the value to compare.
[[gnu::always_inline]] inline bool update_directly(Window& window, const AlikeUpdate& update,
                                                   const Remote& remote) {
  const Datatype& type = remote.type;
  const weft_operation_id id = update.operation.id;
  std::uint64_t size = 0;
  std::byte* target = nullptr;
  if (type.id == 0 || !update.operation.suits(type) || !is_short_run(remote.count, type, size) ||
      (is_special_address(update.operand) && id != WEFT_OP_NO_OP) ||
      !is_in_view(window, remote, size, target)) [[unlikely]] {
    return false;
  }
  // Only integers take both a sum and a bitwise or.
  const bool needs_no_kernel =
      id == WEFT_OP_SUM ? (type.operations >> WEFT_OP_BOR & 1U) != 0 : id >= WEFT_OP_REPLACE;
  if (needs_no_kernel && remote.count == 1) [[likely]] {
    if (size == sizeof(std::uint64_t)) {
      return try_to_update(window, remote.rank, id != WEFT_OP_NO_OP,
                           [&] { update_word<std::uint64_t>(update, id, target); });
    }
    if (size == sizeof(std::uint32_t)) {
      return try_to_update(window, remote.rank, id != WEFT_OP_NO_OP,
                           [&] { update_word<std::uint32_t>(update, id, target); });
    }
  }
  return update.compare == nullptr &&
         update_by_kernel(window, update, remote.rank, {target, remote.count, type});
}

}  // namespace weft
