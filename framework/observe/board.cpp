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
  void* memory =
      mmap(nullptr, ranks * sizeof(Notice), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  notices_ = memory != MAP_FAILED ? static_cast<Notice*>(memory) : nullptr;
  rank_ = rank;
  file_ = file.release();
}

}  // namespace weft
