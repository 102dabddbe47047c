// Handles: the numbers by which a program names objects. A handle holds a kind, a generation and an
// index in 31 bits, so that a freed or foreign handle is an error and not someone else's object.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <vector>

namespace weft {

enum class HandleKind : std::uint32_t {
  communicator = 1,
  datatype,
  error_handler,
  file,
  group,
  info,
  keyval,
  message,
  operation,
  request,
  session,
  window
};

/// Maps the handles of one kind to objects, which it does not own.
class HandleSlots {
 public:
  /// Predefined handles are below this, and are their own index.
  static constexpr std::uint32_t first_free_index = 1024;
  static constexpr int index_bits = 22;
  static constexpr int generation_bits = 5;

  explicit constexpr HandleSlots(HandleKind kind) : kind_(kind) {}

  /// Null unless `handle` is live and of this kind.
  void* find(std::uintptr_t handle) const { return slots_[handle & mask_].find(handle); }

  /// The same without the gate, while another thread may add and remove other handles.
  void* find_ungated(std::uintptr_t handle) {
    const std::uintptr_t mask = std::atomic_ref(mask_).load(std::memory_order_acquire);
    return std::atomic_ref(slots_).load(std::memory_order_acquire)[handle & mask].find(handle);
  }

  /// A power of two. No two live handles are equal modulo it.
  std::size_t capacity() const { return mask_ + 1; }

  /// After this, the next `add` cannot fail.
  void make_room() {
    if (free_count_ <= resting_slots) [[unlikely]] {
      grow();
    }
  }

  std::uint32_t add(void* object) {
    make_room();
    Slot& slot = slots_[oldest_free_];
    oldest_free_ = slot.next_free;
    --free_count_;
    slot.object = object;
    return slot.handle ^= vacant;
  }

  /// `handle` must be live, and not predefined.
  void remove(std::uintptr_t handle) {
    const auto index = static_cast<std::uint32_t>(handle & index_mask);
    Slot& slot = slots_[index];
    slot.handle = ((slot.handle & ~generation_mask) ^ vacant) |
                  ((slot.handle + index_mask + 1) & generation_mask);
    slots_[newest_free_].next_free = index;
    newest_free_ = index;
    ++free_count_;
  }

  /// Gives a predefined handle its object, or with null takes it away.
  void predefine(std::uintptr_t handle, void* object);

  /// The handles that the program still holds, apart from predefined ones.
  std::vector<std::uint32_t> live() const;

  static HandleKind kind_of(std::uintptr_t handle) {
    return static_cast<HandleKind>(handle >> (index_bits + generation_bits));
  }

 private:
  static constexpr std::uint32_t index_mask = (1U << index_bits) - 1;
  static constexpr std::uint32_t generation_mask = ((1U << generation_bits) - 1) << index_bits;
  /// Slots are reused oldest first, and this many always wait their turn. So a stale handle is
  /// caught until at least 8,192 more objects of its kind have come and gone.
  static constexpr std::uint32_t resting_slots = 256;

  /// A vacant slot holds its next handle with this bit of the index turned over. No number that
  /// leads to the slot can equal that.
  static constexpr std::uint32_t vacant = 1;

  struct Slot {
    void* find(std::uintptr_t wanted) const {
      if (handle != wanted) {
        return nullptr;
      }
      if (object == nullptr) {
        __builtin_unreachable();  // Spares the caller a second test.
      }
      return object;
    }

    void* object;
    std::uint32_t handle;
    std::uint32_t next_free;
  };

  void grow();

  static inline constinit std::array<Slot, 2> no_slots{{{nullptr, 1, 0}, {nullptr, 0, 0}}};

  /// Never freed: see Immortal. Their number is a power of two, and `mask_` is one less.
  Slot* slots_ = no_slots.data();
  std::uintptr_t mask_ = 1;
  HandleKind kind_;
  std::uint32_t free_count_ = 0;
  std::uint32_t oldest_free_ = 0;
  std::uint32_t newest_free_ = 0;
};

/// HandleSlots with types. `Handle` is MPI_Comm, for one.
template <class T, class Handle>
class HandleTable {
 public:
  explicit constexpr HandleTable(HandleKind kind) : slots_(kind) {}

  T* find(Handle handle) const { return static_cast<T*>(slots_.find(number(handle))); }
  T* find_ungated(Handle handle) { return static_cast<T*>(slots_.find_ungated(number(handle))); }
  std::size_t capacity() const { return slots_.capacity(); }
  void make_room() { slots_.make_room(); }
  Handle add(T* object) { return reinterpret_cast<Handle>(std::uintptr_t{slots_.add(object)}); }
  void remove(Handle handle) { slots_.remove(number(handle)); }
  void predefine(Handle handle, T* object) { slots_.predefine(number(handle), object); }
  static bool predefined(Handle handle) { return number(handle) < HandleSlots::first_free_index; }

  std::vector<Handle> live() const {
    std::vector<Handle> handles;
    for (const std::uintptr_t handle : slots_.live()) {
      handles.push_back(reinterpret_cast<Handle>(handle));
    }
    return handles;
  }

 private:
  static std::uintptr_t number(Handle handle) { return reinterpret_cast<std::uintptr_t>(handle); }

  HandleSlots slots_;
};

}  // namespace weft
