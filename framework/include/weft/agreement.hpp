// Making a step that may fail on some ranks fail on all of them.
#pragma once

#include <weft/services/communicators.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>
#include <weft/plugin.hpp>

namespace weft {

/// Collective. Runs `step`, and then throws its error, or else that of the lowest rank with one.
template <class Step>
void fail_together(weft_communicator* communicator, Step step) {
  const weft_communicator_services& services = *host->communicators;
  weft_status own = guarded(step);
  std::array<char, 400> reason{};
  if (own != WEFT_OK) {
    std::string_view(host->report->reason()).copy(reason.data(), reason.size() - 1);
  }
  std::vector<weft_status> all(services.ranks(communicator));
  check(services.allgather(communicator, {&own, sizeof own}, all.data()));
  const auto first =
      std::find_if(all.begin(), all.end(), [](weft_status each) { return each > 0; });
  if (first == all.end()) {
    return;
  }
  const auto rank = static_cast<int>(first - all.begin());
  auto first_reason = reason;
  check(services.broadcast(communicator, {first_reason.data(), first_reason.size()}, rank));
  if (own != WEFT_OK) {
    fail(own, "{}", reason.data());
  }
  fail(*first, "on rank {}: {}", rank, first_reason.data());
}

}  // namespace weft
