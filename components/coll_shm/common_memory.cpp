// Setting common memory up, and giving it back.
#include "common_memory.hpp"

#include <weft/services/communicators.h>
#include <weft/services/memory.h>

#include <algorithm>
#include <atomic>
#include <utility>
#include <vector>
#include <weft/agreement.hpp>
#include <weft/plugin.hpp>

#include "tuning.hpp"

namespace weft::shm {

struct CommonMemory::Header {
  std::atomic<int> users;
  Header* next_retired;  ///< Only for rank 0.
};

namespace {

/// What each rank answers to rank 0's offer.
struct Answer {
  bool mapped;
  bool crowded;
};

void trace_refusal(const char* reason) {
  host->report->trace(
      "coll", 1, fmt::format("shm leaves a communicator to other components: {}", reason).c_str());
}

}  // namespace

std::unique_ptr<CommonMemory> CommonMemory::share(weft_communicator* communicator, Count size,
                                                  bool able) {
  free_retired();
  const int ranks = host->communicators->ranks(communicator);
  const bool willing = able && count_ < tuning.max_communicators;
  if (!willing) {
    trace_refusal(able ? "coll_shm_max_communicators has been reached" : host->report->reason());
  }
  auto common = std::make_unique<CommonMemory>();
  const auto adopt = [&](weft_status status, void* memory) {
    if (status == WEFT_OK) {
      common->header_ = static_cast<Header*>(memory);
      ++count_;
    } else {
      trace_refusal(host->report->reason());
    }
    return status == WEFT_OK;
  };

  void* memory = nullptr;
  weft_shared offer{};
  common->owned_ = host->communicators->rank(communicator) == 0;
  if (common->owned_ && willing) {
    if (const weft_status status = host->memory->allocate(page_size + size, page_size, &memory);
        adopt(status, memory)) {
      common->header_->users.store(ranks, std::memory_order_relaxed);
      host->memory->locate(memory, page_size + size, &offer);
    }
  }
  check(host->communicators->broadcast(communicator, {&offer, sizeof offer}, 0));
  if (offer.pid == 0) {
    return nullptr;
  }
  if (!common->owned_ && willing) {
    const weft_status status = host->memory->map(&offer, page_size + size, &memory);
    adopt(status, memory);
  }

  const Answer mine{common->header_ != nullptr, host->progress->crowded() != 0};
  const std::vector<Answer> answers = gather_from_all(communicator, mine);
  common->agreed_ = std::all_of(answers.begin(), answers.end(), [](Answer a) { return a.mapped; });
  common->crowded_ =
      std::any_of(answers.begin(), answers.end(), [](Answer a) { return a.crowded; });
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
    free_retired();
  } else {
    host->memory->unmap(header_);
    --count_;
  }
}

std::byte* CommonMemory::start() const {
  return reinterpret_cast<std::byte*>(header_) + page_size;
}

void CommonMemory::free_retired() {
  for (Header** link = &retired_; *link != nullptr;) {
    Header* header = *link;
    if (header->users.load(std::memory_order_acquire) == 0) {
      *link = header->next_retired;
      host->memory->free(header);
      --count_;
    } else {
      link = &header->next_retired;
    }
  }
}

}  // namespace weft::shm
