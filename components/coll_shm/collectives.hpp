// The collectives of a workspace. Each answers WEFT_OK, or WEFT_DECLINED on every rank where single
// copies by messages are faster; it throws if the ranks' calls do not match.
#pragma once

#include <algorithm>

#include "workspace.hpp"

namespace weft::shm {

weft_status barrier(Workspace& workspace);
weft_status broadcast(Workspace& workspace, const weft_coll_call& call);
weft_status allgather(Workspace& workspace, const weft_coll_call& call);
weft_status alltoall(Workspace& workspace, const weft_coll_call& call);
/// Allreduce too. The operation is predefined.
weft_status reduce(Workspace& workspace, const weft_coll_call& call);

inline Signature signature_of(const weft_coll_call& call) {
  const auto field = [](auto value) { return static_cast<std::uint64_t>(value); };
  return {field(size_of(call.send.buffer)), field(call.root), field(call.kind),
          call.operation != nullptr ? field(call.operation->id) : 0};
}

/// A round with no data. Before a call is declined by its size, this proves that all agree on it.
inline void meet(Workspace& workspace, Signature signature) {
  Round round(workspace, signature, 0);
  round.post();
  round.await_all();
}

/// Calls `visit` with each piece of `total`, and with an empty one if that is 0.
template <class Visit>
void for_pieces(Count total, Count piece, Visit visit) {
  Count begin = 0;
  do {
    visit(Range{begin, std::min(begin + piece, total)});
    begin += piece;
  } while (begin < total);
}

}  // namespace weft::shm
