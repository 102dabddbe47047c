// How the ranks of a communicator learn what each has found, and all fail if one does.
#pragma once

#include <weft/services/communicators.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>
#include <weft/plugin.hpp>

namespace weft {

/// Collective. The value of each rank.
template <class T>
std::vector<T> gather_from_all(weft_communicator* communicator, T mine) {
  std::vector<T> all(host->communicators->ranks(communicator));
  check(host->communicators->allgather(communicator, {&mine, sizeof mine}, all.data()));
  return all;
}

/// Collective. The lowest rank that passes false, or -1.
inline int first_to_object(weft_communicator* communicator, bool content) {
  const std::vector<char> all = gather_from_all<char>(communicator, content ? 1 : 0);
  const auto first = std::find(all.begin(), all.end(), 0);
  return first == all.end() ? -1 : static_cast<int>(first - all.begin());
}

/// Collective. Runs `step`, and then throws its error, or else that of the lowest rank with one.
template <class Step>
void fail_together(weft_communicator* communicator, Step step) {
  struct Result {
    weft_status status;
    std::array<char, 400> reason;
  };
  Result own{guarded(step)};
  if (own.status != WEFT_OK) {
    std::string_view(host->report->reason()).copy(own.reason.data(), own.reason.size() - 1);
  }
  const int rank = first_to_object(communicator, own.status <= 0);
  if (rank < 0) {
    return;
  }
  Result first = own;
  check(host->communicators->broadcast(communicator, {&first, sizeof first}, rank));
  if (own.status != WEFT_OK) {
    fail(own.status, "{}", own.reason.data());
  }
  fail(first.status, "on rank {}: {}", rank, first.reason.data());
}

}  // namespace weft
