// A slot's cache line is with its reader until the writer stores to it, and stores finish in order.
// So the writer asks for the lines that it is about to need, going by how it has sent of late. A
// wrong guess costs the reader one more miss.
#pragma once

#include <cstdint>

namespace weft::shm {

/// GCC takes a function that only prefetches for one with no effect, and drops the calls to it.
[[gnu::always_inline]] inline void prefetch_for_writing(const void* line) {
  __builtin_prefetch(line, 1);
}

class Rhythm {
 public:
  /// `next` is the slot after the frame's, or null if the frame did not fit its slot.
  void note_sent(const void* next) {
    next_slot_ = next;
    ++sent_since_arrival_;
  }
  bool in_burst() const { return sent_since_arrival_ > 2; }

  /// A process that answered the last frame with one short one will probably do so again. The line
  /// then travels while the program is told of this frame. Any earlier, its reader would poll it
  /// back.
  void note_arrival() {
    if (sent_since_arrival_ == 1 && next_slot_ != nullptr) {
      prefetch_for_writing(next_slot_);
    }
    sent_since_arrival_ = 0;
  }

 private:
  const void* next_slot_ = nullptr;
  std::uint64_t sent_since_arrival_ = 0;
};

/// Of all rings together, since the answer to one peer often goes to another.
inline constinit Rhythm rhythm;

}  // namespace weft::shm
