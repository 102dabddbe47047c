// Draining a message from its sender's stage, and turning to a single copy if the sender has left.
#include "fetch.hpp"

#include <weft/spin.h>

#include <cstring>

#include "single_copy.hpp"

namespace weft::shm {
namespace {

/// A sender that is inside MPI stages a piece far sooner than this.
constexpr std::int64_t patience_nanoseconds = 10'000;
/// Where there is no single copy, giving up means starting again in frames.
constexpr std::int64_t long_patience_nanoseconds = 500'000;
/// A message this long pushes itself out of the caches, and its source with it.
constexpr std::uint64_t beyond_caches = std::uint64_t{8} << 20;

class Drain {
 public:
  Drain(const Ticket& ticket, Endpoint& sender, Runs runs, std::uint64_t size)
      : ticket_(ticket),
        sender_(sender),
        stage_(sender.stage()),
        passage_(stage_.passages[ticket.number]),
        runs_(runs),
        size_(size) {}

  /// Returns false if the kernel has refused a copy.
  bool run(Offers& own, Transfer& transfer) {
    bool sound = true;
    while (sound && taken_ < size_) {
      if (piece_is_there() || await_piece(own, transfer)) {
        drain_piece();
        if (taken_ < size_) {
          own.stage_some();
        }
      } else {
        sound = fetch_unstaged();
      }
    }
    if (ticket_.timed && unstaged_ == 0) {
      passage_.nanoseconds.store(nanoseconds_ + 1, std::memory_order_relaxed);
    }
    passage_.kept = kept_;
    publish(Passage::all);
    if (sound) {
      sender_.note_fetched(size_ - unstaged_, unstaged_);
    }
    return sound;
  }

 private:
  bool piece_is_there() {
    return staged_ > taken_ || (staged_ = passage_.staged.load(std::memory_order_acquire)) > taken_;
  }

  bool await_piece(Offers& own, Transfer& transfer) {
    if (sender_is_absent_) {
      return false;
    }
    const bool may_lack_window = staged_ == 0;
    if (may_lack_window) {
      transfer.wanted.store(ticket_.number + 1, std::memory_order_relaxed);
      sender_.wake();
    }
    const std::int64_t patience =
        can_copy_once(sender_, ticket_.source) ? patience_nanoseconds : long_patience_nanoseconds;
    // Our own pieces do not count against the sender, who may be draining them.
    std::int64_t deadline = contest_clock() + patience;
    while (!piece_is_there() && !sender_is_absent_) {
      if (own.stage_some()) {
        deadline = contest_clock() + patience;
      }
      sender_is_absent_ = contest_clock() > deadline;
      weft_relax();
    }
    if (may_lack_window) {
      transfer.wanted.store(0, std::memory_order_relaxed);
    }
    return staged_ > taken_;
  }

  void drain_piece() {
    const std::optional<Cell> cell = passage_.cell_at(taken_);
    const std::uint64_t piece =
        std::min({staged_ - taken_, size_ - taken_, Stage::rest_of_block(taken_)});
    const std::int64_t start = ticket_.timed ? contest_clock() : 0;
    const std::byte* from =
        cell ? sender_.memory_of(cell->as_the_peer_sees_it()) + taken_ % Cell::size
             : stage_.place_of(passage_, taken_);
    cursor_.for_each_run(taken_, piece, [&](weft_run run) {
      if (size_ >= beyond_caches && sender_.settings.copy_way != CopyWay::cached) {
        copy_streaming(run.base, from, run.size);
      } else {
        std::memcpy(run.base, from, run.size);
      }
      from += run.size;
    });
    if (ticket_.timed) {
      nanoseconds_ += contest_clock() - start;
    }
    sender_is_absent_ = false;
    taken_ += piece;
    if (taken_ % Stage::block_size == 0 || taken_ == ticket_.source.size) {
      finish_block(cell);
    }
  }

  void finish_block(std::optional<Cell> cell) {
    if (cell) {
      sender_.cells.keep(cell->as_the_peer_sees_it());
      kept_.flip(cell->number);
    } else {
      sender_.cells.earn();
    }
    // Only a sender whose window comes round again needs to know.
    if (taken_ < size_ && ticket_.source.size > longest_window) {
      publish(taken_);
    }
  }

  /// The sender is told first, so that if it comes back it stages the blocks that follow.
  bool fetch_unstaged() {
    const std::uint64_t offset = taken_;
    const std::uint64_t length =
        std::min(size_ - offset, longest_window - offset % Stage::block_size);
    unstaged_ += length;
    taken_ += length;
    publish(taken_ < size_ ? taken_ : Passage::all);
    if (!can_copy_once(sender_, ticket_.source)) {
      return false;
    }
    if (!source_) {
      source_.emplace(sender_.process, ticket_.source, runs_);
    }
    if (!source_->copy(Direction::read, offset, length)) {
      sender_.note_failed_copy();
      return false;
    }
    return true;
  }

  void publish(std::uint64_t taken) {
    passage_.taken.store(taken, std::memory_order_release);
    sender_.wake();
  }

  const Ticket& ticket_;
  Endpoint& sender_;
  Stage& stage_;
  Passage& passage_;
  Runs runs_;
  RunCursor cursor_{runs_};
  std::optional<RemoteMemory> source_;
  std::uint64_t size_;
  std::uint64_t taken_ = 0;
  /// How many of those bytes took a single copy.
  std::uint64_t unstaged_ = 0;
  /// The passage's, as last read.
  std::uint64_t staged_ = 0;
  std::int64_t nanoseconds_ = 0;
  CellParity kept_;
  bool sender_is_absent_ = false;
};

}  // namespace

weft_status fetch(Inbox& inbox, Offers& own, Endpoint& sender, weft_run ticket, Runs runs) {
  Ticket content;
  std::memcpy(&content, ticket.base, sizeof content);
  Transfer& transfer = inbox.head_of(content.ring).transfer;
  const std::uint64_t size = size_of(runs);
  // The time of a truncated message says nothing about the whole.
  content.timed = content.timed && size == content.source.size;
  const bool sound = content.copies == Copies::two
                         ? Drain(content, sender, runs, size).run(own, transfer)
                         : copy_once(content, sender, runs, transfer);
  return sound ? WEFT_OK : WEFT_DECLINED;
}

}  // namespace weft::shm
