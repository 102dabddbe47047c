// The collectives that only move data, in its packed form.
#include <cstring>

#include "collectives.hpp"
#include "tuning.hpp"

namespace weft::shm {
namespace {

void pack(const weft_buffer& from, Range bytes, std::byte* to) {
  const auto size = static_cast<std::size_t>(bytes.size());
  if (size == 0) {
    return;
  }
  if (from.type->dense != 0) {
    std::memcpy(to, offset_by(from.base, from.type->true_lower_bound + bytes.begin), size);
  } else {
    host->data->pack(&from, bytes.begin, {to, size});
  }
}

void unpack(const std::byte* from, const weft_buffer& to, Range bytes) {
  const auto size = static_cast<std::size_t>(bytes.size());
  if (size == 0) {
    return;
  }
  if (to.type->dense != 0) {
    std::memcpy(offset_by(to.base, to.type->true_lower_bound + bytes.begin), from, size);
  } else {
    host->data->unpack(&to, bytes.begin, {const_cast<std::byte*>(from), size});
  }
}

/// Copies the block that stays with this rank, while its first post is on its way to the others.
void keep_own(const weft_coll_call& call, const weft_buffer& own, int rank, Range piece) {
  if (call.in_place == 0 && piece.begin == 0) {
    const weft_buffer place = weft_coll_block(&call.receive, rank);
    check(host->data->copy(&own, &place));
  }
}

/// The next rank round the ring. Each rank starts after itself, so that readers spread out.
int following(const Workspace& workspace, int rank) {
  return rank + 1 < workspace.ranks ? rank + 1 : 0;
}

/// Short pieces let readers start while the root still writes, but only if they have CPUs.
Count broadcast_piece(const Workspace& workspace, Count bytes) {
  constexpr Count shortest = 4096;
  return std::min(workspace.crowded ? bytes : std::max(shortest, bytes / 8 & -shortest),
                  tuning.piece_size);
}

bool better_by_messages(const Workspace& workspace, Count bytes) {
  return workspace.ranks == 2 && bytes >= tuning.pair_limit;
}

weft_status send_broadcast(Workspace& workspace, const weft_buffer& data, Signature signature) {
  const Count bytes = size_of(data);
  if (better_by_messages(workspace, bytes)) {
    Round(workspace, signature, 0).post();
    return WEFT_DECLINED;
  }
  for_pieces(bytes, broadcast_piece(workspace, bytes), [&](Range piece) {
    Round(workspace, signature, piece.size()).post([&](std::byte* to) { pack(data, piece, to); });
  });
  return WEFT_OK;
}

/// The root does not listen, so a rank that expects another size still keeps step with it.
weft_status receive_broadcast(Workspace& workspace, const weft_buffer& data, Signature signature) {
  const int root = signature.root;
  Signature sent{};
  Range piece;
  do {
    Round round(workspace, signature, 0);
    sent = round.await(root);
    if (sent.kind != signature.kind || sent.root != signature.root) [[unlikely]] {
      break;
    }
    const Count bytes = sent.bytes;
    if (better_by_messages(workspace, bytes)) {
      return WEFT_DECLINED;
    }
    piece = {piece.end, std::min(piece.end + broadcast_piece(workspace, bytes), bytes)};
    if (sent == signature) [[likely]] {
      round.set_share(piece.size());
      unpack(round.data(root), data, piece);
    }
  } while (piece.end < static_cast<Count>(sent.bytes));
  if (!(sent == signature)) [[unlikely]] {
    fail_mismatch(signature, sent, root);
  }
  return WEFT_OK;
}

}  // namespace

weft_status barrier(Workspace& workspace) {
  meet(workspace, {0, 0, WEFT_COLL_BARRIER, 0});
  return WEFT_OK;
}

weft_status broadcast(Workspace& workspace, const weft_coll_call& call) {
  return workspace.rank == call.root
             ? send_broadcast(workspace, call.send.buffer, signature_of(call))
             : receive_broadcast(workspace, call.receive.buffer, signature_of(call));
}

weft_status allgather(Workspace& workspace, const weft_coll_call& call) {
  const Signature signature = signature_of(call);
  const weft_buffer& mine = call.send.buffer;
  if (better_by_messages(workspace, size_of(mine))) {
    meet(workspace, signature);
    return WEFT_DECLINED;
  }
  for_pieces(size_of(mine), tuning.piece_size, [&](Range piece) {
    Round round(workspace, signature, piece.size());
    round.post([&](std::byte* to) { pack(mine, piece, to); });
    keep_own(call, mine, workspace.rank, piece);
    round.await_all();
    for (int rank = following(workspace, workspace.rank); rank != workspace.rank;
         rank = following(workspace, rank)) {
      unpack(round.data(rank), weft_coll_block(&call.receive, rank), piece);
    }
  });
  return WEFT_OK;
}

weft_status alltoall(Workspace& workspace, const weft_coll_call& call) {
  const Signature signature = signature_of(call);
  const Count bytes = size_of(call.send.buffer);
  const int others = workspace.ranks - 1;
  // In place, messages would need a copy aside as well.
  if (bytes >= tuning.alltoall_limit && call.in_place == 0) {
    meet(workspace, signature);
    return WEFT_DECLINED;
  }
  // A rank posts a piece for each of the others, in their order round the ring from itself on.
  const Count longest = bytes * others <= tuning.piece_size ? bytes : tuning.piece_size / others;
  for_pieces(bytes, longest, [&](Range piece) {
    Round round(workspace, signature, others * piece.size());
    round.post([&](std::byte* to) {
      for (int place = 0, rank = workspace.rank; place < others; ++place) {
        rank = following(workspace, rank);
        pack(weft_coll_block(&call.send, rank), piece, to + place * piece.size());
      }
    });
    keep_own(call, weft_coll_block(&call.send, workspace.rank), workspace.rank, piece);
    round.await_all();
    for (int place = others - 1, rank = workspace.rank; place >= 0; --place) {
      rank = following(workspace, rank);
      unpack(round.data(rank) + place * piece.size(), weft_coll_block(&call.receive, rank), piece);
    }
  });
  return WEFT_OK;
}

}  // namespace weft::shm
