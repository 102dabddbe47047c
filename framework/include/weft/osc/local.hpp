// One-sided operations on memory that this process can load and store.
#pragma once

#include <weft/osc.h>

#include <array>
#include <atomic>
#include <cstring>
#include <memory>
#include <weft/osc/bounds.hpp>
#include <weft/plugin.hpp>

namespace weft {

struct Unmap {
  void operator()(void* memory) const { host->memory->unmap(memory); }
};
using Mapping = std::unique_ptr<void, Unmap>;

/// Null if it is refused; the host's report services then have the reason.
inline Mapping try_map(const weft_shared& shared, std::size_t size) {
  void* memory = nullptr;
  return Mapping(host->memory->map(&shared, size, &memory) == WEFT_OK ? memory : nullptr);
}

/// Addresses may be another process's, or relative to MPI_BOTTOM, so this is integer arithmetic.
inline std::byte* displaced(const void* address, std::uint64_t distance) {
  return reinterpret_cast<std::byte*>(reinterpret_cast<std::uintptr_t>(address) + distance);
}

inline weft_buffer displaced(const weft_buffer& buffer, std::uint64_t distance) {
  return {displaced(buffer.base, distance), buffer.count, buffer.type};
}

/// The first byte of a dense buffer.
inline std::byte* start_of(const weft_buffer& buffer) {
  return displaced(buffer.base, buffer.type->true_lower_bound);
}

/// A word takes one load and one store, so whoever polls it never sees half of it.
inline void move_bytes(void* to, const void* from, std::size_t size) {
  if (size == sizeof(std::uint64_t)) {
    std::memmove(to, from, sizeof(std::uint64_t));
  } else if (size == sizeof(std::uint32_t)) {
    std::memmove(to, from, sizeof(std::uint32_t));
  } else {
    std::memmove(to, from, size);
  }
}

/// By value and out of line, so that the dense case keeps its buffers in registers.
[[gnu::noinline]] inline void copy_layouts(weft_buffer from, weft_buffer to) {
  check(host->data->copy(&from, &to));
}

inline void copy_locally(const weft_buffer& from, const weft_buffer& to) {
  if (from.type->dense != 0 && to.type->dense != 0) [[likely]] {
    move_bytes(start_of(to), start_of(from), packed_size(from));
  } else {
    copy_layouts(from, to);
  }
}

/// The caller keeps other updates of the target out meanwhile.
inline void update_locally(const weft_osc_update& update, const weft_buffer& target) {
  if (update.compare != nullptr) {
    // Programs often let the result overwrite the value that it is compared with.
    std::array<std::byte, 2 * sizeof(std::uint64_t)> before;
    const auto size = static_cast<std::size_t>(target.type->size);
    move_bytes(before.data(), target.base, size);
    if (std::memcmp(before.data(), update.compare, size) == 0) {
      move_bytes(target.base, update.operand->base, size);
    }
    move_bytes(update.result->base, before.data(), size);
    return;
  }
  if (update.result != nullptr) {
    copy_locally(target, *update.result);
  }
  if (update.operand == nullptr) {
    return;
  }
  const weft_buffer& operand = *update.operand;
  if (operand.type == target.type && target.type == target.type->element) [[likely]] {
    if (const weft_kernel kernel = host->data->kernel(update.operation, target.type)) [[likely]] {
      kernel(operand.base, target.base, target.base, operand.count);
      return;
    }
  }
  check(host->data->reduce(update.operation, &operand, &target));
}

/// Finishes stores to other processes' memory, at no cost when there were none.
class PendingStores {
 public:
  void add() { pending_ = true; }
  void finish() {
    if (pending_) {
      pending_ = false;
      std::atomic_thread_fence(std::memory_order_seq_cst);
    } else {
      std::atomic_thread_fence(std::memory_order_acquire);
    }
  }
  /// For when the caller's next step is a full fence anyway.
  void forget() { pending_ = false; }

 private:
  bool pending_ = false;
};

}  // namespace weft
