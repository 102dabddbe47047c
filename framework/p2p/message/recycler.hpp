// Memory for the small objects that come and go with each message.
#pragma once

#include <array>
#include <cstddef>
#include <new>

namespace weft {

/// Keeps freed blocks in a list for each size. What a single flood leaves behind goes back to the
/// heap, but a list learns to keep what has been needed twice. Guarded by the gate.
class Recycler {
 public:
  constexpr Recycler() { shelves_.fill({nullptr, first_room, 0}); }

  void* take(std::size_t size) {
    if (size > largest) {
      return ::operator new(size);
    }
    Shelf& shelf = shelves_[size / step];
    Block* block = shelf.first;
    if (block == nullptr) [[unlikely]] {
      return make_block(shelf, (size / step + 1) * step);
    }
    shelf.first = block->next;
    ++shelf.room;
    return block;
  }

  void give_back(void* memory, std::size_t size) {
    if (size > largest) {
      ::operator delete(memory);
      return;
    }
    Shelf& shelf = shelves_[size / step];
    if (shelf.room == 0) [[unlikely]] {
      ++shelf.turned_away;
      ::operator delete(memory);
      return;
    }
    shelf.first = new (memory) Block{shelf.first};
    --shelf.room;
  }

  /// For a leak checker, to which a kept block's old pointers would make lost memory look used.
  void keep_nothing() {
    learns_ = false;
    for (Shelf& shelf : shelves_) {
      shelf.room = 0;
    }
  }

 private:
  static constexpr std::size_t step = 64;
  static constexpr std::size_t largest = 511;
#ifdef __SANITIZE_ADDRESS__
  static constexpr std::size_t first_room = 0;  // Recycling would hide a use after free.
#else
  static constexpr std::size_t first_room = 16384;
#endif

  struct Block {
    Block* next;
  };
  struct Shelf {
    Block* first;
    std::size_t room;
    std::size_t turned_away;
  };

  void* make_block(Shelf& shelf, std::size_t size) {
    if (learns_ && shelf.turned_away != 0) {
      --shelf.turned_away;
      ++shelf.room;
    }
    return ::operator new(size);
  }

  std::array<Shelf, largest / step + 1> shelves_{};
  bool learns_ = first_room != 0;
};

inline constinit Recycler recycler;

/// The base of classes whose objects come from it, so that making one takes a few instructions.
struct Recycled {
  static void* operator new(std::size_t size) { return recycler.take(size); }
  static void operator delete(void* memory, std::size_t size) { recycler.give_back(memory, size); }
};

}  // namespace weft
