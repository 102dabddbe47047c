// An offer's life, from the choice of its way to what the engine learns from it.
#include "offers.hpp"

#include <cstring>

#include "single_copy.hpp"

namespace weft::shm {
namespace {

CopyChooser::Choice choose_copies(const weft_offer& offer, std::uint64_t size) {
  Endpoint& endpoint = *offer.endpoint;
  const CopyWay way = endpoint.settings.copy_way;
  // Two copies need both sides to be running.
  if (offer.number >= Stage::passage_count || way == CopyWay::single ||
      (way == CopyWay::observed && host->progress->crowded() != 0)) {
    return {.copies = Copies::single, .size = size};
  }
  return way == CopyWay::observed && endpoint.kernel_copies()
             ? endpoint.copies().choose(offer.runs, size)
             : CopyChooser::Choice{.copies = Copies::two, .size = size};
}

}  // namespace

/// The lowest number is taken, so that only a crowd of offers is without passages.
weft_offer& Offers::make_offer(Endpoint& endpoint, Runs runs) {
  if (free_numbers_.empty()) {
    offers_.emplace_back();
    free_numbers_.push(static_cast<std::uint32_t>(offers_.size() - 1));
  }
  const std::uint32_t number = free_numbers_.top();
  free_numbers_.pop();
  if (endpoint.open_offers++ == 0) {
    endpoints_.push_back(&endpoint);
  }
  return offers_[number] = weft_offer{runs, &endpoint, number};
}

weft_status Offers::offer(Endpoint& endpoint, Runs runs, weft_ticket& ticket, weft_offer*& offer) {
  if (!endpoint.settings.single_copy) {
    return WEFT_DECLINED;
  }
  const MemoryDescription source = MemoryDescription::of(runs);
  offer = &make_offer(endpoint, runs);
  offer->choice = choose_copies(*offer, source.size);
  if (offer->choice.copies == Copies::two) {
    staging_.add(*offer);
    newest_ = offer;
  }
  const Ticket content{.source = source,
                       .offer = reinterpret_cast<std::uintptr_t>(offer),
                       .number = offer->number,
                       .ring = endpoint.ring,
                       .copies = offer->choice.copies,
                       .timed = offer->choice.timed};
  ticket.size = sizeof content;
  std::memcpy(ticket.bytes, &content, sizeof content);
  return WEFT_OK;
}

void Offers::withdraw(weft_offer& offer) {
  Endpoint& endpoint = *offer.endpoint;
  if (offer.choice.copies == Copies::two || offer.choice.timed) {
    Passage& passage = staging_.passage_of(offer);
    const std::int64_t theirs = offer.choice.timed ? passage.nanoseconds.load() : 0;
    if (theirs > 0) {
      endpoint.copies().note(offer.choice, offer.nanoseconds + theirs);
    }
    staging_.remove(offer);
    passage.staged.store(0, std::memory_order_relaxed);
    passage.taken.store(0, std::memory_order_relaxed);
    passage.nanoseconds.store(0, std::memory_order_relaxed);
  }
  offer.endpoint = nullptr;
  newest_ = nullptr;
  // Such a peer might yet write to the passage, and spoil the next message that had it.
  if (!endpoint.has_failed_alive()) {
    free_numbers_.push(offer.number);
  }
  if (--endpoint.open_offers == 0) {
    std::erase(endpoints_, &endpoint);
  }
}

void Offers::forget(Endpoint& endpoint) {
  for (auto offer = offers_.begin(); endpoint.open_offers > 0; ++offer) {
    if (offer->endpoint == &endpoint) {
      withdraw(*offer);
    }
  }
}

bool Offers::stage_some() {
  if (staging_.anyone_waits()) {
    for (Endpoint* endpoint : endpoints_) {
      const std::uint32_t wanted =
          endpoint->writer.head().transfer.wanted.load(std::memory_order_relaxed);
      if (wanted != 0) {
        staging_.hurry(offers_[wanted - 1]);
      }
    }
  }
  return staging_.advance();
}

bool Offers::help_receivers() noexcept {
  return or_fatal([this] {
    bool busy = stage_some();
    for (Endpoint* endpoint : endpoints_) {
      busy |= endpoint->kernel_copies() && help_with_chunk(*endpoint);
    }
    return busy;
  });
}

}  // namespace weft::shm
