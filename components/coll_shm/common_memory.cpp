// Setting common memory up, and giving it back.
#include "common_memory.hpp"

#include <weft/services/communicators.h>
#include <weft/services/memory.h>
#include <weft/services/peers.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <span>
#include <utility>
#include <vector>
#include <weft/agreement.hpp>
#include <weft/plugin.hpp>

#include "tuning.hpp"

namespace weft::shm {

/// One for each rank follows the bytes that were asked for.
struct CommonMemory::User {
  weft_process_name name;
  std::atomic<bool> present;
};

struct alignas(256) CommonMemory::Header {
  std::span<User> users() {
    return {reinterpret_cast<User*>(reinterpret_cast<std::byte*>(this) + size) - ranks, ranks};
  }

  /// The rounds that earlier users have counted.
  std::atomic<std::uint64_t> rounds;
  /// Only rank 0 writes these three.
  Count size;
  std::size_t ranks;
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

bool has_died(weft_process_name name) {
  for (std::size_t index = 0; const weft_peer* failed = host->peers->failed(index); ++index) {
    if (const weft_process_name other = host->peers->name(failed);
        other.job == name.job && other.rank == name.rank) {
      return true;
    }
  }
  return false;
}

}  // namespace

std::unique_ptr<CommonMemory> CommonMemory::share(weft_communicator* communicator, Count size,
                                                  bool able, std::uint64_t plans) {
  const int ranks = host->communicators->ranks(communicator);
  const Count total = Count{sizeof(Header)} + size + ranks * Count{sizeof(User)};
  auto common = std::make_unique<CommonMemory>();
  common->rank_ = host->communicators->rank(communicator);
  if (common->owned() && able) {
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
  if (common->owned() && willing && common->header_ == nullptr && afford_new()) {
    const weft_status status = host->memory->allocate(total, page_size, &memory);
    adopt(status, memory);
  }
  if (Header* header = common->header_) {
    header->size = total;
    header->ranks = ranks;
    for (int rank = 0; User & user : header->users()) {
      user.name = host->peers->name(host->communicators->peer(communicator, rank++));
      user.present.store(true, std::memory_order_relaxed);
    }
    header->cleared = {};
    host->memory->locate(header, total, &offer.memory);
    offer.first_round = header->rounds.load(std::memory_order_relaxed) + 1;
  }
  check(host->communicators->broadcast(communicator, {&offer, sizeof offer}, 0));
  if (offer.memory.pid == 0) {
    return nullptr;
  }
  if (!common->owned() && willing) {
    const weft_status status = host->memory->map(&offer.memory, total, &memory);
    adopt(status, memory);
  }

  const Answer mine{plans, common->header_ != nullptr, host->progress->crowded() != 0};
  common->stage_ = Stage::in_doubt;
  const std::vector<Answer> answers = gather_from_all(communicator, mine);
  const bool agreed = std::ranges::all_of(answers, [](Answer each) { return each.mapped; });
  common->stage_ = agreed ? Stage::agreed : Stage::unused;
  common->crowded_ = std::ranges::any_of(answers, [](Answer each) { return each.crowded; });
  common->plans_in_step_ =
      std::ranges::all_of(answers, [&](Answer each) { return each.plans == mine.plans; });
  common->first_round_ = offer.first_round;
  return agreed ? std::move(common) : nullptr;
}

CommonMemory::~CommonMemory() {
  if (header_ == nullptr) {
    return;
  }
  if (stage_ == Stage::agreed) {
    header_->users()[rank_].present.store(false, std::memory_order_release);
  }
  if (owned() && stage_ == Stage::agreed) {
    header_->next_retired = std::exchange(retired_, header_);
    free_spares(kept_in_spares);
    return;
  }
  --count_;
  if (!owned()) {
    host->memory->unmap(header_);
  } else if (stage_ == Stage::unused) {
    host->memory->free(header_);
    free_spares(0);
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

CommonMemory::Vacancy CommonMemory::vacancy_of(Header& header) {
  Vacancy vacancy = Vacancy::spare;
  for (const User& user : header.users()) {
    if (user.present.load(std::memory_order_acquire)) {
      if (!has_died(user.name)) {
        return Vacancy::in_use;
      }
      vacancy = Vacancy::spoiled;
    }
  }
  return vacancy;
}

CommonMemory::Header* CommonMemory::take_spare(Count size) {
  for (Header** link = &retired_; *link != nullptr; link = &(*link)->next_retired) {
    if ((*link)->size == size && vacancy_of(**link) == Vacancy::spare) {
      ++reuses;
      return std::exchange(*link, (*link)->next_retired);
    }
  }
  return nullptr;
}

void CommonMemory::free_spares(Count kept) {
  const bool any_died = host->peers->failed(0) != nullptr;
  for (Header** link = &retired_; *link != nullptr;) {
    Header* header = *link;
    const Vacancy vacancy = kept <= 0 || any_died ? vacancy_of(*header) : Vacancy::in_use;
    if (vacancy == Vacancy::spoiled || (vacancy == Vacancy::spare && kept <= 0)) {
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
