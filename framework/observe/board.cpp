// Writing and reading notices, and a rank's way to its board.
#include "observe/board.hpp"

#include <sched.h>
#include <sys/mman.h>

#include <weft/error.hpp>

#include "observe/board_address.hpp"
#include "observe/encoding.hpp"
#include "system/waiting.hpp"

namespace weft {

void StatementSlot::write(Statement statement) {
  std::vector<std::byte> bytes = encode(statement);
  while (bytes.size() > bytes_.size()) {
    statement.shorten();
    bytes = encode(statement);
  }
  edition_.fetch_add(1);
  size_ = bytes.size();
  std::ranges::copy(bytes, bytes_.begin());
  edition_.fetch_add(1);
  shown_ = true;
}

std::optional<Statement> StatementSlot::read() const {
  for (int attempt = 0; attempt < 100 && shown_; ++attempt, sched_yield()) {
    const std::uint32_t edition = edition_.load();
    const std::vector copy(bytes_.begin(),
                           bytes_.begin() + std::min<std::size_t>(size_, bytes_.size()));
    std::atomic_thread_fence(std::memory_order_acquire);
    if (edition % 2 == 0 && edition == edition_.load()) {
      try {
        return decode_statement(copy);
      } catch (const Error&) {
        break;  // A stray pointer has been at it.
      }
    }
  }
  return std::nullopt;
}

void Notice::ring() {
  bell.fetch_add(1);
  futex_wake_all(&bell);
}

void Notice::post(const Standstill& standstill) {
  edition_.fetch_add(1);
  standstill_ = standstill;
  edition_.fetch_add(1);
}

void Notice::withdraw() {
  edition_.fetch_add(1);
  standstill_.number = 0;
  edition_.fetch_add(1);
  posted.withdraw();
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
  const auto map_part = [&](std::size_t offset, std::size_t size) -> void* {
    const std::size_t lead = offset % getpagesize();
    void* memory = mmap(nullptr, lead + size, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(),
                        static_cast<off_t>(offset - lead));
    return memory != MAP_FAILED ? static_cast<char*>(memory) + lead : nullptr;
  };
  ended_ = static_cast<EndMark*>(map_part(ranks * sizeof(Notice), ranks * sizeof(EndMark)));
  // Without the marks its counts of frames would be wrong.
  if (ended_ != nullptr) {
    notice_ = static_cast<Notice*>(map_part(rank * sizeof(Notice), sizeof(Notice)));
  }
  file_ = file.release();
}

}  // namespace weft
