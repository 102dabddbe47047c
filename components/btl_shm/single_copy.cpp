// Claiming and copying the chunks of a long message.
#include "single_copy.hpp"

#include <sched.h>
#include <weft/spin.h>

#include <algorithm>
#include <optional>

namespace weft::shm {
namespace {

/// Long enough to hide a system call's cost, and short enough that both sides finish together.
constexpr std::uint64_t longest_chunk = std::uint64_t{256} << 10;

enum class Side { front, back };

std::optional<std::uint32_t> claim_chunk(Transfer& transfer, Side side) {
  ChunkRange range = transfer.unclaimed.load(std::memory_order_relaxed);
  while (range.front < range.back) {
    const ChunkRange rest = side == Side::front ? ChunkRange{range.front + 1, range.back}
                                                : ChunkRange{range.front, range.back - 1};
    if (transfer.unclaimed.compare_exchange_weak(range, rest, std::memory_order_acquire)) {
      return side == Side::front ? range.front : rest.back;
    }
  }
  return std::nullopt;
}

/// An even number of equal chunks, in whole lines.
std::uint64_t chunk_size_for(std::uint64_t size) {
  const std::uint64_t chunks = 2 * ((size - 1) / (2 * longest_chunk) + 1);
  return ((size - 1) / chunks / line_size + 1) * line_size;
}

bool copy_chunk(RemoteMemory& memory, Direction direction, std::uint32_t chunk,
                std::uint64_t chunk_size, std::uint64_t size) {
  const std::uint64_t offset = chunk * chunk_size;
  return memory.copy(direction, offset, std::min(chunk_size, size - offset));
}

/// The sender is in the middle of one copy, so this is brief unless it has lost its CPU. Returns
/// false if it has died with a chunk in hand.
bool wait_for_helper(const Transfer& transfer, std::uint32_t chunks, const Process& helper) {
  for (unsigned turn = 1; transfer.helped.load(std::memory_order_acquire) != chunks; ++turn) {
    weft_relax();
    if (turn % 4096 == 0) {
      if (helper.has_ended()) {
        return false;
      }
      sched_yield();
    }
  }
  return true;
}

bool copy_together(RemoteMemory& source, Transfer& transfer, Endpoint& sender) {
  const std::uint64_t size = transfer.destination.size;
  const std::uint64_t chunk_size = transfer.chunk_size;
  const auto chunks = static_cast<std::uint32_t>((size - 1) / chunk_size + 1);
  transfer.helped.store(0, std::memory_order_relaxed);
  transfer.help_failed.store(false, std::memory_order_relaxed);
  transfer.unclaimed.store({1, chunks}, std::memory_order_release);
  sender.wake();

  // After a failure the rest is claimed all the same, so that the sender stops too.
  bool sound = true;
  std::uint32_t own = 0;
  do {
    sound = sound && copy_chunk(source, Direction::read, own, chunk_size, size);
    ++own;
  } while (claim_chunk(transfer, Side::front));
  const int reason = errno;
  if (!wait_for_helper(transfer, chunks - own, sender.process)) {
    errno = ESRCH;
    return false;
  }
  errno = reason;
  if (sound && transfer.help_failed.load(std::memory_order_relaxed)) {
    return source.copy(Direction::read, own * chunk_size, size - own * chunk_size);
  }
  return sound;
}

bool worth_sharing(const Endpoint& sender, std::uint64_t size) {
  // In an exchange the sender has our message to fetch, and asking it only cuts ours in two.
  const bool exchange = sender.open_offers > 0 && size <= 2 * longest_chunk;
  return size >= sender.settings.shared_copy_size && !exchange && host->progress->crowded() == 0 &&
         !sender.may_die_unseen();
}

}  // namespace

bool help_with_chunk(Endpoint& endpoint) {
  Transfer& transfer = endpoint.writer.head().transfer;
  const std::optional<std::uint32_t> chunk = claim_chunk(transfer, Side::back);
  if (!chunk) {
    return false;
  }
  {
    RemoteMemory memory(endpoint.process, transfer.destination,
                        reinterpret_cast<weft_offer*>(transfer.offer)->runs);
    if (!copy_chunk(memory, Direction::write, *chunk, transfer.chunk_size,
                    transfer.destination.size)) {
      endpoint.note_failed_copy();
      transfer.help_failed.store(true, std::memory_order_relaxed);
    }
  }
  transfer.helped.fetch_add(1, std::memory_order_release);
  return true;
}

bool copy_once(const Ticket& ticket, Endpoint& sender, Runs runs, Transfer& transfer) {
  if (!can_copy_once(sender, ticket.source)) {
    return false;
  }
  const std::int64_t start = ticket.timed ? contest_clock() : 0;
  RemoteMemory source(sender.process, ticket.source, runs);
  const std::uint64_t size = size_of(runs);
  const bool shared = worth_sharing(sender, size);
  if (shared) {
    transfer.offer = ticket.offer;
    transfer.chunk_size = chunk_size_for(size);
    transfer.destination = MemoryDescription::of(runs);
  }
  if (!(shared ? copy_together(source, transfer, sender) : source.copy(Direction::read, 0, size))) {
    sender.note_failed_copy();
    return false;
  }
  sender.note_fetched(0, size);
  if (ticket.timed) {
    const int workers = shared && transfer.helped.load(std::memory_order_relaxed) > 0 ? 2 : 1;
    sender.stage().passages[ticket.number].nanoseconds.store(
        workers * (contest_clock() - start + 1), std::memory_order_relaxed);
  }
  return true;
}

}  // namespace weft::shm
