// Addition and replacement are one atomic for each element; other operations compare and swap.
#include "btl_atomics.hpp"

#include <weft/agreement.hpp>

namespace weft::osc_rdma {
namespace {

/// Updates of single elements that are in flight together. The memory that they write to must
/// outlive it.
class Volley : private weft_completion {
 public:
  Volley(const weft_communicator* communicator, int rank)
      : weft_completion{landed}, communicator_(communicator), rank_(rank) {}
  Volley(const Volley&) = delete;
  Volley& operator=(const Volley&) = delete;
  ~Volley() { await_landing(); }

  /// `start` begins an update with the completion that it is given.
  template <class Start>
  void add(Start start) {
    wait_past_deaths(communicator_, "earlier atomic updates to finish",
                     [&] { return flying_ < most_flying; });
    weft_status status = WEFT_RETRY;
    while (true) {
      if (const char* failure = failure_of(communicator_, rank_)) {
        fail(WEFT_ERR_PROC_ABORTED, "{}", failure);
      }
      status = start(static_cast<weft_completion*>(this));
      if (status != WEFT_RETRY) {
        break;
      }
      host->progress->poll();
    }
    if (status == WEFT_PENDING) {
      ++flying_;
    } else {
      note(status);
    }
  }

  void finish() {
    await_landing();
    if (failure_) {
      throw Error(*failure_);
    }
  }

 private:
  static constexpr int most_flying = 64;

  void await_landing() {
    wait_past_deaths(communicator_, "atomic updates to finish", [&] { return flying_ == 0; });
  }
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

  const weft_communicator* communicator_;
  int rank_;
  int flying_ = 0;
  std::optional<Error> failure_;
};

/// The two ways to a rank's elements.
struct Ways {
  const weft_communicator* communicator;
  int rank;
  weft_access* access;
  const UpdateByOwner& by_owner;
};

/// Updates the elements at `addresses`, each of them taken as a `Word`.
template <class Word>
void update_words(const weft_osc_update& update, const weft_datatype& element,
                  const std::vector<std::uint64_t>& addresses, const Ways& ways) {
  std::vector<Word> operands(update.operand != nullptr ? packed_size(*update.operand) / sizeof(Word)
                                                       : 0);
  if (update.operand != nullptr) {
    host->data->pack(update.operand, 0, {operands.data(), operands.size() * sizeof(Word)});
  }
  std::vector<Word> before(update.result != nullptr ? addresses.size() : operands.size());
  Volley volley(ways.communicator, ways.rank);
  const auto start_unaligned = [&](std::size_t index) {
    const bool changes = index < operands.size();
    const weft_buffer operand{changes ? &operands[index] : nullptr, 1, &element};
    const weft_buffer result{&before[index], 1, &element};
    const weft_osc_update one{
        changes ? update.operation : host->data->predefined_operation(WEFT_OP_NO_OP),
        changes ? &operand : nullptr, &result, nullptr};
    volley.add([&](weft_completion* completion) {
      return ways.by_owner(one, {{displaced(nullptr, addresses[index]), 1, &element}, ways.rank},
                           completion);
    });
  };
  const auto start = [&](std::size_t index, weft_atomic_operation operation, Word operand,
                         Word compare = 0) {
    const weft_atomic atomic{operation, sizeof(Word), operand, compare, &before[index]};
    volley.add([&](weft_completion* completion) {
      return host->remote->atomic(ways.access, addresses[index], &atomic, completion);
    });
  };
  const bool integers =
      host->data->kernel(host->data->predefined_operation(WEFT_OP_BOR), &element) != nullptr;

  struct Attempt {
    std::size_t index;
    Word guess;
  };
  std::vector<Attempt> attempts;
  for (std::size_t index = 0; index < before.size(); ++index) {
    if (addresses[index] % sizeof(Word) != 0) {
      start_unaligned(index);
    } else if (index >= operands.size()) {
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

BtlAtomics::BtlAtomics(weft_communicator* communicator, Areas& areas, UpdateByOwner by_owner)
    : communicator_(communicator),
      areas_(areas),
      accesses_(communicator),
      by_owner_(std::move(by_owner)) {
  const int self = host->communicators->rank(communicator);
  const int next = (self + 1) % host->communicators->ranks(communicator);
  usable_ =
      first_to_object(communicator, access_to(self) != nullptr && access_to(next) != nullptr) < 0;
}

weft_access* BtlAtomics::access_to(int rank) {
  RemoteAccess& known = accesses_[rank];
  if (!known) [[unlikely]] {
    std::vector<std::byte>& key = areas_.only_area_of(rank).key;
    weft_access* access = nullptr;
    if (host->remote->attach_atomics(host->communicators->peer(communicator_, rank),
                                     {key.data(), key.size()}, &access) == WEFT_OK) {
      RemoteAccess attached(access);
      // Another thread may have come first during a wait, and be using its own.
      if (!known) {
        known = std::move(attached);
      }
    }
  }
  return known.get();
}

[[gnu::noinline]] bool BtlAtomics::update(const weft_osc_update& update,
                                          const weft_osc_target& target) {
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
  const Ways ways{communicator_, target.rank, access_to(target.rank), by_owner_};
  if (ways.access == nullptr) {
    fail(WEFT_ERR_OTHER,
         "the btl's atomics, by which this window is updated, do not reach rank {}; create the "
         "window without the hint mpi_accumulate_granularity",
         target.rank);
  }
  if (width == sizeof(std::uint32_t)) {
    update_words<std::uint32_t>(update, element, addresses, ways);
  } else {
    update_words<std::uint64_t>(update, element, addresses, ways);
  }
  return true;
}

}  // namespace weft::osc_rdma
