// Addition and replacement are one atomic for each element; other operations compare and swap.
#include "btl_atomics.hpp"

#include <weft/osc/shared_locks.hpp>

namespace weft::osc_rdma {
namespace {

/// Atomics that are in flight together.
class Volley : private weft_completion {
 public:
  explicit Volley(weft_access* access) : weft_completion{landed}, access_(access) {}

  void add(std::uint64_t address, const weft_atomic& atomic) {
    wait_for("earlier atomic updates to finish", [&] { return flying_ < most_flying; });
    weft_status status = WEFT_RETRY;
    while ((status = host->remote->atomic(access_, address, &atomic, this)) == WEFT_RETRY) {
      host->progress->poll();
    }
    if (status == WEFT_PENDING) {
      ++flying_;
    } else {
      note(status);
    }
  }

  void finish() {
    wait_for("atomic updates to finish", [&] { return flying_ == 0; });
    if (failure_) {
      throw Error(*failure_);
    }
  }

 private:
  static constexpr int most_flying = 64;

  static void landed(weft_completion* self, weft_status status) {
    auto& volley = *static_cast<Volley*>(self);
    --volley.flying_;
    volley.note(status);
  }
  void note(weft_status status) {
    if (status != WEFT_OK) {
      failure_.emplace(status > 0 ? status : WEFT_ERR_INTERN, host->report->reason());
    }
  }

  weft_access* access_;
  int flying_ = 0;
  std::optional<Error> failure_;
};

/// Updates the elements at `addresses`, each of them taken as a `Word`.
template <class Word>
void update_words(const weft_osc_update& update, const weft_datatype& element,
                  const std::vector<std::uint64_t>& addresses, Volley& volley) {
  std::vector<Word> operands(update.operand != nullptr ? packed_size(*update.operand) / sizeof(Word)
                                                       : 0);
  if (update.operand != nullptr) {
    host->data->pack(update.operand, 0, {operands.data(), operands.size() * sizeof(Word)});
  }
  std::vector<Word> before(update.result != nullptr ? addresses.size() : operands.size());
  const auto start = [&](std::size_t index, weft_atomic_operation operation, Word operand,
                         Word compare = 0) {
    volley.add(addresses[index], {operation, sizeof(Word), operand, compare, &before[index]});
  };
  const bool integers =
      host->data->kernel(host->data->predefined_operation(WEFT_OP_BOR), &element) != nullptr;

  struct Attempt {
    std::size_t index;
    Word guess;
  };
  std::vector<Attempt> attempts;
  for (std::size_t index = 0; index < before.size(); ++index) {
    if (index >= operands.size()) {
      start(index, WEFT_ATOMIC_ADD, 0);
    } else if (update.compare != nullptr) {
      Word compare = 0;
      std::memcpy(&compare, update.compare, sizeof compare);
      start(index, WEFT_ATOMIC_COMPARE_SWAP, operands[index], compare);
    } else if (update.operation->id == WEFT_OP_REPLACE) {
      start(index, WEFT_ATOMIC_SWAP, operands[index]);
    } else if (update.operation->id == WEFT_OP_SUM && integers) {
      start(index, WEFT_ATOMIC_ADD, operands[index]);
    } else {
      attempts.push_back({index, 0});
    }
  }
  do {
    for (Attempt& attempt : attempts) {
      Word after = attempt.guess = before[attempt.index];
      host->data->kernel(update.operation, &element)(&operands[attempt.index], &after, &after, 1);
      start(attempt.index, WEFT_ATOMIC_COMPARE_SWAP, after, attempt.guess);
    }
    volley.finish();
    std::erase_if(attempts, [&](const Attempt& each) { return before[each.index] == each.guess; });
  } while (!attempts.empty());

  if (update.result != nullptr) {
    host->data->unpack(update.result, 0, {before.data(), before.size() * sizeof(Word)});
  }
}

}  // namespace

BtlAtomics::BtlAtomics(const weft_osc_setup& setup, Regions& regions) {
  bool reached = true;
  for (int rank = 0; reached && rank < host->communicators->ranks(setup.communicator); ++rank) {
    weft_access* access = nullptr;
    if (setup.members[rank].size != 0) {
      std::vector<std::byte>& key = regions.holding(rank, setup.members[rank].address)->key;
      reached = host->remote->attach_atomics(host->communicators->peer(setup.communicator, rank),
                                             {key.data(), key.size()}, &access) == WEFT_OK;
    }
    accesses_.emplace_back(access);
  }
  if (first_to_object(setup.communicator, reached) >= 0) {
    accesses_.clear();
  }
}

bool BtlAtomics::update(const weft_osc_update& update, const weft_osc_target& target) const {
  const weft_datatype& element = *target.buffer.type->element;
  const auto width = static_cast<std::size_t>(element.size);
  if (element.dense == 0 || (width != sizeof(std::uint32_t) && width != sizeof(std::uint64_t))) {
    return false;
  }
  std::vector<std::uint64_t> addresses;
  for (const weft_run run : runs_of(target.buffer)) {
    for (std::size_t offset = 0; offset < run.size; offset += width) {
      addresses.push_back(reinterpret_cast<std::uintptr_t>(run.base) + offset);
    }
  }
  const auto aligned = [&](std::uint64_t address) { return address % width == 0; };
  if (std::none_of(addresses.begin(), addresses.end(), aligned)) {
    return false;
  }
  if (!std::all_of(addresses.begin(), addresses.end(), aligned)) {
    fail(WEFT_ERR_TYPE,
         "with the hint mpi_accumulate_granularity, one update cannot mix aligned and unaligned "
         "elements; make the window without it");
  }
  Volley volley(accesses_[target.rank].get());
  if (width == sizeof(std::uint32_t)) {
    update_words<std::uint32_t>(update, element, addresses, volley);
  } else {
    update_words<std::uint64_t>(update, element, addresses, volley);
  }
  return true;
}

}  // namespace weft::osc_rdma
