// Memory for the small objects that come and go with each message.
#pragma once

#include <array>
#include <cstddef>
#include <new>

namespace weft {

/// Keeps freed blocks in a list for each size. Guarded by the gate.
class Recycler {
 public:
  void* take(std::size_t size) {
    if (size > largest) {
      return ::operator new(size);
    }
    Shelf& shelf = shelves_[size / step];
    Block* block = shelf.first;
    if (block == nullptr) [[unlikely]] {
      return ::operator new((size / step + 1) * step);
    }
    shelf.first = block->next;
    --shelf.count;
    return block;
  }

  void give_back(void* memory, std::size_t size) {
    if (size > largest || shelves_[size / step].count == most_kept) [[unlikely]] {
      ::operator delete(memory);
      return;
    }
    Shelf& shelf = shelves_[size / step];
    shelf.first = new (memory) Block{shelf.first};
    ++shelf.count;
  }

 private:
  static constexpr std::size_t step = 64;
  static constexpr std::size_t largest = 511;
#ifdef __SANITIZE_ADDRESS__
  static constexpr std::size_t most_kept = 0;  // Recycling would hide a use after free.
#else
  static constexpr std::size_t most_kept = 16384;
#endif

  struct Block {
    Block* next;
  };
  struct Shelf {
    Block* first;
    std::size_t count;
  };

  std::array<Shelf, largest / step + 1> shelves_{};
};

inline constinit Recycler recycler;

}  // namespace weft
