// Watching the buffers of requests, from their start until the program ends them.
#include <algorithm>
#include <map>
#include <unordered_map>

#include "mpi/diagnosis/diagnosis.hpp"
#include "mpi/diagnosis/words.hpp"
#include "runtime/progress/gate.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

struct Watches {
  struct Taken {
    std::intptr_t end;
    const Request* request;
  };

  std::unordered_map<const Request*, std::size_t> checksums;
  /// The memory of pending receives, by its start. No two ranges overlap.
  std::map<std::intptr_t, Taken> taken;
  std::unordered_multimap<const Request*, std::intptr_t> taken_by;
};

Immortal<Watches> watches;

std::size_t checksum_of(const Buffer& buffer) {
  std::size_t sum = 0;
  std::array<char, 16 << 10> block;
  for (Count offset = 0; offset < buffer.size(); offset += block.size()) {
    const std::span part(block.data(), std::min<Count>(block.size(), buffer.size() - offset));
    pack(buffer, offset, std::as_writable_bytes(part));
    sum = sum * 31 + std::hash<std::string_view>()({part.data(), part.size()});
  }
  return sum;
}

void take_memory(const Request& request, const Transfer& transfer) {
  for (const weft_run& run : long_runs(transfer.buffer, 0)) {
    const auto begin = reinterpret_cast<std::intptr_t>(run.base);
    const std::intptr_t end = begin + static_cast<std::intptr_t>(run.size);
    const auto after = watches->taken.lower_bound(end);
    if (after != watches->taken.begin() && std::prev(after)->second.end > begin) {
      const Request& other = *std::prev(after)->second.request;
      report_mistake(MPI_ERR_BUFFER,
                     fmt::format("{}: the buffer for {} overlaps {}, at {}", current_call,
                                 describe_transfer(transfer),
                                 &other == &request ? "itself"
                                                    : "that of the pending receive of " +
                                                          describe_transfer(*other.transfer()),
                                 run.base));
    }
    watches->taken.emplace_hint(after, begin, Watches::Taken{end, &request});
    watches->taken_by.emplace(&request, begin);
  }
}

}  // namespace

void check_start(const Request& request) {
  if (const std::optional<Transfer> transfer = request.transfer()) {
    if (transfer->destination != nullptr) {
      watches->checksums[&request] = checksum_of(transfer->buffer);
    } else {
      take_memory(request, *transfer);
    }
  }
}

void check_end(const Request& request) {
  const auto [first, last] = watches->taken_by.equal_range(&request);
  std::for_each(first, last, [](const auto& entry) { watches->taken.erase(entry.second); });
  watches->taken_by.erase(first, last);

  const auto checksum = watches->checksums.extract(&request);
  // The program may have learnt in another way that a request which it frees is over.
  if (checksum && std::string_view(current_call) != "MPI_Request_free" &&
      checksum.mapped() != checksum_of(request.transfer()->buffer)) {
    report_mistake(MPI_ERR_BUFFER,
                   fmt::format("{}: the send buffer of {} was changed while the send was in flight",
                               current_call, describe_transfer(*request.transfer())));
  }
}

}  // namespace weft
