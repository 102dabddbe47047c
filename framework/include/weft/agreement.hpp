// How the ranks of a communicator learn what each has found, and all fail if one does.
#pragma once

#include <weft/coll.h>
#include <weft/services/communicators.h>

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <string_view>
#include <type_traits>
#include <vector>
#include <weft/coll/locality.hpp>
#include <weft/plugin.hpp>

namespace weft {

/// Collective. The value of each rank.
template <class T>
std::vector<T> gather_from_all(weft_communicator* communicator, T mine) {
  std::vector<T> all(host->communicators->ranks(communicator));
  check(host->communicators->allgather(communicator, {&mine, sizeof mine}, all.data()));
  return all;
}

/// Collective. The same, but where all are alike the answer may hold just one. So in the usual case
/// neither the traffic nor the memory follows the number of nodes.
template <class T>
std::vector<T> gather_unless_alike(weft_communicator* communicator, T mine) {
  static_assert(std::has_unique_object_representations_v<T>);
  if (on_one_node(communicator)) {
    return gather_from_all(communicator, mine);
  }
  // Each bit must be set on all ranks, or clear on all.
  using Image = std::array<unsigned char, sizeof mine>;
  struct {
    Image set;
    Image clear;
  } bits{std::bit_cast<Image>(mine), {}};
  std::ranges::transform(bits.set, bits.clear.begin(), std::bit_not<unsigned char>());
  const auto own = bits;
  const weft_coll_side side{{&bits, sizeof bits, host->data->byte()}};
  const weft_coll_call call{.kind = WEFT_COLL_ALLREDUCE,
                            .in_place = 1,
                            .send = side,
                            .receive = side,
                            .operation = host->data->predefined_operation(WEFT_OP_BAND)};
  check(host->communicators->run(communicator, &call, sizeof call));
  return bits.set == own.set && bits.clear == own.clear ? std::vector{mine}
                                                        : gather_from_all(communicator, mine);
}

/// Collective. The lowest rank that passes false, or -1.
inline int first_to_object(weft_communicator* communicator, bool content) {
  const std::vector<char> all = gather_unless_alike<char>(communicator, content ? 1 : 0);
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
