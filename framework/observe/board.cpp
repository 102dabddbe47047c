// Writing and reading notices, and a rank's way to its board.
#include "observe/board.hpp"

#include <sys/mman.h>

#include "observe/board_address.hpp"

namespace weft {

void Notice::post(const Standstill& standstill) {
  edition_.fetch_add(1);
  standstill_ = standstill;
  edition_.fetch_add(1);
}

void Notice::withdraw() {
  edition_.fetch_add(1);
  standstill_.number = 0;
  edition_.fetch_add(1);
}

std::optional<Standstill> Notice::standstill() const {
  for (int attempt = 0; attempt < 100; ++attempt) {
    const std::uint32_t edition = edition_.load();
    const auto copy = standstill_.number != 0 ? std::optional(standstill_) : std::nullopt;
    std::atomic_thread_fence(std::memory_order_acquire);
    if (edition % 2 == 0 && edition == edition_.load()) {
      return copy;
    }
  }
  return std::nullopt;
}

void RankBoard::open(const char* address, int rank, int ranks) {
  Descriptor file = open_board(address);
  void* memory =
      mmap(nullptr, ranks * sizeof(Notice), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  notices_ = memory != MAP_FAILED ? static_cast<Notice*>(memory) : nullptr;
  rank_ = rank;
  file_ = file.release();
}

}  // namespace weft
