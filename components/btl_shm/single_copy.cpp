// Claiming and copying the chunks of a long message.
#include "single_copy.hpp"

#include <sched.h>
#include <weft/spin.h>

#include <algorithm>
#include <cstring>
#include <optional>

namespace weft::shm {
namespace {

/// Long enough to hide a system call's cost, and short enough that both sides finish together.
constexpr std::uint64_t longest_chunk = std::uint64_t{256} << 10;

struct Ticket {
  MemoryDescription source;
  std::uint64_t offer;
  /// The sender's ring in the receiver's inbox, where their Transfer lies.
  std::uint32_t ring;
};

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

/// The sender's part: one chunk.
bool help_with_chunk(Endpoint& endpoint) {
  Transfer& transfer = endpoint.writer.head().transfer;
  const std::optional<std::uint32_t> chunk = claim_chunk(transfer, Side::back);
  if (!chunk) {
    return false;
  }
  {
    RemoteMemory memory(endpoint.pid, transfer.destination,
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

/// The sender is in the middle of one copy, so this is brief unless it has lost its CPU.
void wait_for_helper(const Transfer& transfer, std::uint32_t chunks) {
  for (unsigned turn = 1; transfer.helped.load(std::memory_order_acquire) != chunks; ++turn) {
    weft_relax();
    if (turn % 4096 == 0) {
      sched_yield();
    }
  }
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
  wait_for_helper(transfer, chunks - own);
  errno = reason;
  if (sound && transfer.help_failed.load(std::memory_order_relaxed)) {
    return source.copy(Direction::read, own * chunk_size, size - own * chunk_size);
  }
  return sound;
}

bool worth_sharing(const Endpoint& sender, std::uint64_t size) {
  // In an exchange the sender has our message to fetch, and asking it only cuts ours in two.
  const bool exchange = sender.open_offers > 0 && size <= 2 * longest_chunk;
  return size >= sender.settings.shared_copy_size && !exchange && host->progress->crowded() == 0;
}

}  // namespace

weft_status Offers::offer(Endpoint& endpoint, Runs runs, weft_ticket& ticket, weft_offer*& offer) {
  if (!endpoint.settings.single_copy) {
    return WEFT_DECLINED;
  }
  offer = new weft_offer{runs};
  const Ticket content{MemoryDescription::of(runs), reinterpret_cast<std::uintptr_t>(offer),
                       endpoint.ring};
  ticket.size = sizeof content;
  std::memcpy(ticket.bytes, &content, sizeof content);
  if (endpoint.open_offers++ == 0) {
    endpoints_.push_back(&endpoint);
  }
  return WEFT_OK;
}

void Offers::withdraw(Endpoint& endpoint, weft_offer* offer) {
  delete offer;
  if (--endpoint.open_offers == 0) {
    forget(endpoint);
  }
}

bool Offers::help_receivers() noexcept {
  bool busy = false;
  for (Endpoint* endpoint : endpoints_) {
    busy |= endpoint->kernel_copies() && or_fatal([&] { return help_with_chunk(*endpoint); });
  }
  return busy;
}

weft_status fetch(Inbox& inbox, Endpoint& sender, weft_run ticket, Runs runs) {
  Ticket content;
  std::memcpy(&content, ticket.base, sizeof content);
  if (!sender.kernel_copies() && content.source.shareable == 0) {
    return WEFT_DECLINED;
  }
  RemoteMemory source(sender.pid, content.source, runs);
  const MemoryDescription destination = MemoryDescription::of(runs);
  bool sound = false;
  if (worth_sharing(sender, destination.size)) {
    Transfer& transfer = inbox.head_of(content.ring).transfer;
    transfer.offer = content.offer;
    transfer.chunk_size = chunk_size_for(destination.size);
    transfer.destination = destination;
    sound = copy_together(source, transfer, sender);
  } else {
    sound = source.copy(Direction::read, 0, destination.size);
  }
  if (!sound) {
    sender.note_failed_copy();
  }
  return sound ? WEFT_OK : WEFT_DECLINED;
}

}  // namespace weft::shm
