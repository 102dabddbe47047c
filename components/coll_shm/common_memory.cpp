// Setting common memory up, and giving it back.
#include "common_memory.hpp"

#include <weft/services/communicators.h>
#include <weft/services/memory.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>
#include <vector>
#include <weft/agreement.hpp>
#include <weft/plugin.hpp>

#include "tuning.hpp"

namespace weft::shm {

struct alignas(256) CommonMemory::Header {
  std::atomic<int> users;
  /// The rounds that earlier users have counted.
  std::atomic<std::uint64_t> rounds;
  /// These two are only for rank 0.
  Count size;
  Header* next_retired;
  alignas(cleared_size) std::array<std::byte, cleared_size> cleared;
};

namespace {

/// Spares are kept up to this size in all, touched or not, and the latest of any size.
constexpr Count kept_in_spares = Count{32} << 20U;

struct Offer {
  weft_shared memory;
  std::uint64_t first_round;
};

/// What each rank answers to rank 0's offer.
struct Answer {
  std::uint64_t plans : 62;
  bool mapped : 1;
  bool crowded : 1;
};

void trace_refusal(const char* reason) {
  host->report->trace(
      "coll", 1, fmt::format("shm leaves a communicator to other components: {}", reason).c_str());
}

}  // namespace

std::unique_ptr<CommonMemory> CommonMemory::share(weft_communicator* communicator, Count size,
                                                  bool able, std::uint64_t plans) {
  const Count total = size + Count{sizeof(Header)};
  auto common = std::make_unique<CommonMemory>();
  common->owned_ = host->communicators->rank(communicator) == 0;
  if (common->owned_ && able) {
    common->header_ = take_spare(total);
  }
  free_spares(count_ < tuning.max_communicators ? kept_in_spares : 0);
  const bool willing = common->header_ != nullptr || (able && count_ < tuning.max_communicators);
  if (!willing) {
    trace_refusal(able ? "coll_shm_max_communicators has been reached" : host->report->reason());
  }
  const auto adopt = [&](weft_status status, void* memory) {
    if (status == WEFT_OK) {
      common->header_ = static_cast<Header*>(memory);
      ++count_;
    } else {
      trace_refusal(host->report->reason());
    }
  };

  void* memory = nullptr;
  Offer offer{};
  if (common->owned_ && willing && common->header_ == nullptr && afford_new()) {
    const weft_status status = host->memory->allocate(total, page_size, &memory);
    adopt(status, memory);
  }
  if (Header* header = common->header_) {
    header->users.store(host->communicators->ranks(communicator), std::memory_order_relaxed);
    header->size = total;
    header->cleared = {};
    host->memory->locate(header, total, &offer.memory);
    offer.first_round = header->rounds.load(std::memory_order_relaxed) + 1;
  }
  check(host->communicators->broadcast(communicator, {&offer, sizeof offer}, 0));
  if (offer.memory.pid == 0) {
    return nullptr;
  }
  if (!common->owned_ && willing) {
    const weft_status status = host->memory->map(&offer.memory, total, &memory);
    adopt(status, memory);
  }

  const Answer mine{plans, common->header_ != nullptr, host->progress->crowded() != 0};
  const std::vector<Answer> answers = gather_from_all(communicator, mine);
  common->agreed_ = std::ranges::all_of(answers, [](Answer each) { return each.mapped; });
  common->crowded_ = std::ranges::any_of(answers, [](Answer each) { return each.crowded; });
  common->plans_in_step_ =
      std::ranges::all_of(answers, [&](Answer each) { return each.plans == mine.plans; });
  common->first_round_ = offer.first_round;
  return common->agreed_ ? std::move(common) : nullptr;
}

CommonMemory::~CommonMemory() {
  if (header_ == nullptr) {
    return;
  }
  if (agreed_) {
    header_->users.fetch_sub(1, std::memory_order_release);
  } else if (owned_) {
    header_->users.store(0, std::memory_order_relaxed);
  }
  if (owned_) {
    header_->next_retired = std::exchange(retired_, header_);
    free_spares(agreed_ ? kept_in_spares : 0);
  } else {
    host->memory->unmap(header_);
    --count_;
  }
}

std::byte* CommonMemory::start() const {
  return reinterpret_cast<std::byte*>(header_ + 1);
}

void* CommonMemory::cleared() const {
  return header_->cleared.data();
}

void CommonMemory::note_rounds_before(std::uint64_t next) const {
  std::uint64_t rounds = header_->rounds.load(std::memory_order_relaxed);
  while (rounds < next - 1 && !header_->rounds.compare_exchange_weak(rounds, next - 1)) {
  }
}

bool CommonMemory::afford_new() {
  constexpr Count unearned = 16;
  constexpr Count longest_warm_up = Count{1} << 32U;
  const Count price = 256 * std::min(tuning.warm_up, longest_warm_up);
  if (earned_at_ - calls_ > (unearned - 1) * price) {
    trace_refusal("many have lately got new memory; it will ask again");
    return false;
  }
  earned_at_ = std::max(earned_at_, calls_) + price;
  return true;
}

CommonMemory::Header* CommonMemory::take_spare(Count size) {
  for (Header** link = &retired_; *link != nullptr; link = &(*link)->next_retired) {
    if ((*link)->size == size && (*link)->users.load(std::memory_order_acquire) == 0) {
      ++reuses;
      return std::exchange(*link, (*link)->next_retired);
    }
  }
  return nullptr;
}

void CommonMemory::free_spares(Count kept) {
  for (Header** link = &retired_; *link != nullptr;) {
    Header* header = *link;
    if (kept <= 0 && header->users.load(std::memory_order_acquire) == 0) {
      *link = header->next_retired;
      host->memory->free(header);
      --count_;
    } else {
      kept -= header->size;
      link = &header->next_retired;
    }
  }
}

}  // namespace weft::shm
