// All that a collector says in its life, at once.
#include "collector/hand_in.hpp"

#include <numeric>

#include "collector/wire/port.hpp"
#include "collector/wire/stream.hpp"
#include "command/hosts.hpp"

namespace weft::mpirun {

bool hand_in(const JobProfile& job, const std::string& root_address) {
  constexpr int patience_in_milliseconds = 10'000;
  MessageStream root;
  root.attach(call_root(root_address));
  if (!root.is_attached()) {
    return false;
  }
  std::vector<int> ranks(job.size);
  std::iota(ranks.begin(), ranks.end(), 0);
  const auto id = static_cast<std::uint64_t>(job.number);
  root.send(encode(Hello{id, 0, job.size, own_host_name(), ranks}));
  root.send(encode(Answer{.question = Answer::last_profiles, .profiles = job.ranks}));
  root.send(encode(NodeState{.ended = ranks, .is_over = true}));

  bool is_dismissed = false;
  const auto read = [&](std::span<const std::byte> bytes) {
    const ToCollector message = decode_for_collector(bytes);
    const auto* order = std::get_if<Order>(&message);
    is_dismissed |= order != nullptr && *order == Order::dismiss;
  };
  while (!is_dismissed) {
    pollfd awaited = root.awaited();
    if (poll(&awaited, 1, patience_in_milliseconds) == 0 || !root.advance(read)) {
      break;
    }
  }
  return is_dismissed;
}

}  // namespace weft::mpirun
