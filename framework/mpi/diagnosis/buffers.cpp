// Watching the buffers of requests, from their start until the program ends them.
#include <algorithm>
#include <map>
#include <unordered_map>

#include "mpi/diagnosis/diagnosis.hpp"
#include "mpi/diagnosis/holds.hpp"
#include "mpi/diagnosis/mapped.hpp"
#include "mpi/diagnosis/words.hpp"
#include "runtime/checkers/checkers.hpp"
#include "runtime/progress/gate.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

/// What one request has claimed.
struct Tenure {
  struct Sent {
    Buffer buffer;
    std::size_t checksum;
    Ref<const Layout> layout{buffer.layout};
  };

  const Request* request = nullptr;
  /// Empty if the request's transfer says it.
  std::string operation{};
  std::vector<Sent> sent{};
  /// The starts of its ranges in `taken`.
  std::vector<std::intptr_t> ranges{};

  std::string describe() const {
    return operation.empty() ? describe_transfer(*request->transfer()) : operation;
  }
};

struct Tenures {
  struct Taken {
    std::intptr_t end;
    const Tenure* tenure;
  };

  std::unordered_map<const Request*, Tenure> by_request;
  /// The memory that pending operations receive into, by its start. No two ranges overlap.
  std::map<std::intptr_t, Taken> taken;
  std::unordered_map<const weft_completion*, std::function<void()>> last_checks;
};

Immortal<Tenures> tenures;

[[noreturn]] void report_overlap(const Tenure& tenure, const Tenure& other, const void* address) {
  report_mistake(
      MPI_ERR_BUFFER,
      fmt::format("{}: the {} {} overlaps {}, at {}", current_call,
                  tenure.operation.empty() ? "buffer for" : "receive buffer of", tenure.describe(),
                  &other == &tenure         ? "itself"
                  : other.operation.empty() ? "that of the pending receive of " + other.describe()
                                            : "that of the pending " + other.describe(),
                  address));
}

void take_memory(Tenure& tenure, const Buffer& buffer) {
  for (const weft_run& run : long_runs(buffer, 0)) {
    const auto begin = reinterpret_cast<std::intptr_t>(run.base);
    const std::intptr_t end = begin + static_cast<std::intptr_t>(run.size);
    const auto after = tenures->taken.lower_bound(end);
    if (after != tenures->taken.begin() && std::prev(after)->second.end > begin) {
      report_overlap(tenure, *std::prev(after)->second.tenure, run.base);
    }
    tenures->taken.emplace_hint(after, begin, Tenures::Taken{end, &tenure});
    tenure.ranges.push_back(begin);
  }
}

void give_memory_back(const Tenure& tenure) {
  for (const std::intptr_t begin : tenure.ranges) {
    tenures->taken.erase(begin);
  }
}

void end_tenure(const Request& request, bool compares) {
  if (const auto* lent = dynamic_cast<const ComponentRequest*>(&request)) {
    const auto check =
        tenures->last_checks.extract(const_cast<ComponentRequest*>(lent)->completion());
    if (check && compares) {
      check.mapped()();
    }
  }
  if (compares) {
    check_unchanged(request);
  }
  if (const auto found = tenures->by_request.extract(&request)) {
    give_memory_back(found.mapped());
  }
}

/// A persistent request whose start has failed has left its tenure behind.
Tenure& begin_tenure(const Request& request) {
  end_tenure(request, false);
  return tenures->by_request[&request] = {.request = &request};
}

}  // namespace

std::size_t checksum_of(const Buffer& buffer) {
  std::size_t sum = 0;
  std::array<char, 16 << 10> block;
  for (Count offset = 0; offset < buffer.size(); offset += block.size()) {
    const std::span part(block.data(), std::min<Count>(block.size(), buffer.size() - offset));
    pack(buffer, offset, std::as_writable_bytes(part));
    sum = sum * 31 + std::hash<std::string_view>()({part.data(), part.size()});
  }
  // A buffer may have padding, or have yet to be written.
  if (under_checker()) {
    mark_defined(weft_run{&sum, sizeof sum});
  }
  return sum;
}

void check_start(const Request& request) {
  if (const std::optional<Transfer> transfer = request.transfer()) {
    Tenure& tenure = begin_tenure(request);
    if (transfer->destination != nullptr) {
      tenure.sent.push_back({transfer->buffer, checksum_of(transfer->buffer)});
    } else {
      take_memory(tenure, transfer->buffer);
    }
  }
}

void check_claim(const Request& request, const Claim& claim) {
  Tenure& tenure = begin_tenure(request);
  tenure.operation = claim.operation;
  for (const Buffer& buffer : claim.sent) {
    tenure.sent.push_back({buffer, checksum_of(buffer)});
  }
  for (const Buffer& buffer : claim.received) {
    take_memory(tenure, buffer);
  }
}

void check_claim(const Claim& claim) {
  Tenure tenure{.operation = claim.operation};
  for (const Buffer& buffer : claim.received) {
    take_memory(tenure, buffer);
  }
  give_memory_back(tenure);
}

void check_at_end(const weft_completion& completion, std::function<void()> check) {
  tenures->last_checks[&completion] = std::move(check);
}

void check_unchanged(const Request& request) {
  const auto found = tenures->by_request.find(&request);
  if (found == tenures->by_request.end()) {
    return;
  }
  const Tenure& tenure = found->second;
  for (const Tenure::Sent& sent : tenure.sent) {
    const bool is_freed = !is_mapped(sent.buffer);
    if (is_freed || sent.checksum != checksum_of(sent.buffer)) {
      report_mistake(MPI_ERR_BUFFER,
                     fmt::format("{}: the send buffer of {} was {} while the {} was in flight",
                                 current_call, tenure.describe(), is_freed ? "freed" : "changed",
                                 tenure.operation.empty() ? "send" : "operation"));
    }
  }
}

void check_end(const Request& request) {
  end_tenure(request, true);
}

/// The program may have learnt in another way that a request which it frees is over.
void check_free(Request& request) {
  end_tenure(request, false);
  if (Hold* hold = Hold::of(&request)) {
    hold->let_go();
  }
}

}  // namespace weft
