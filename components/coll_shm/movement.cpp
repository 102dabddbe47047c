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
    std::memcpy(to, displaced(from.base, from.type->true_lower_bound + bytes.begin), size);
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
    std::memcpy(displaced(to.base, to.type->true_lower_bound + bytes.begin), from, size);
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
int following(const Rounds& rounds, int rank) {
  return rank + 1 < rounds.ranks ? rank + 1 : 0;
}

/// Short pieces let readers start while the root still writes, but only if they have CPUs.
Count broadcast_piece(const Rounds& rounds, Count bytes) {
  constexpr Count shortest = 4096;
  return std::min(rounds.crowded ? bytes : std::max(shortest, bytes / 8 & -shortest),
                  tuning.piece_size);
}

bool better_by_messages(const Rounds& rounds, Count bytes) {
  return rounds.ranks == 2 && bytes >= tuning.pair_limit;
}

weft_status send_broadcast(Rounds& rounds, const weft_buffer& data, Signature signature) {
  const Count bytes = size_of(data);
  if (better_by_messages(rounds, bytes)) {
    Round(rounds, signature, 0).post();
    return WEFT_DECLINED;
  }
  for_pieces(bytes, broadcast_piece(rounds, bytes), [&](Range piece) {
    Round(rounds, signature, piece.size()).post([&](std::byte* to) { pack(data, piece, to); });
  });
  return WEFT_OK;
}

/// The root does not listen, so a rank that expects another size still keeps step with it.
weft_status receive_broadcast(Rounds& rounds, const weft_buffer& data, Signature signature) {
  const int root = signature.root;
  Signature sent{};
  Range piece;
  do {
    Round round(rounds, signature, 0);
    sent = round.await(root);
    if (sent.kind != signature.kind || sent.root != signature.root) [[unlikely]] {
      break;
    }
    const Count bytes = sent.bytes;
    if (better_by_messages(rounds, bytes)) {
      return WEFT_DECLINED;
    }
    piece = {piece.end, std::min(piece.end + broadcast_piece(rounds, bytes), bytes)};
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

weft_status barrier(Rounds& rounds) {
  meet(rounds, {0, 0, WEFT_COLL_BARRIER, 0});
  return WEFT_OK;
}

weft_status broadcast(Rounds& rounds, const weft_coll_call& call) {
  return rounds.rank == call.root
             ? send_broadcast(rounds, call.send.buffer, signature_of(call))
             : receive_broadcast(rounds, call.receive.buffer, signature_of(call));
}

weft_status allgather(Rounds& rounds, const weft_coll_call& call) {
  const Signature signature = signature_of(call);
  const weft_buffer& mine = call.send.buffer;
  if (better_by_messages(rounds, size_of(mine))) {
    meet(rounds, signature);
    return WEFT_DECLINED;
  }
  for_pieces(size_of(mine), tuning.piece_size, [&](Range piece) {
    Round round(rounds, signature, piece.size());
    round.post([&](std::byte* to) { pack(mine, piece, to); });
    keep_own(call, mine, rounds.rank, piece);
    round.await_all();
    for (int rank = following(rounds, rounds.rank); rank != rounds.rank;
         rank = following(rounds, rank)) {
      unpack(round.data(rank), weft_coll_block(&call.receive, rank), piece);
    }
  });
  return WEFT_OK;
}

weft_status alltoall(Rounds& rounds, const weft_coll_call& call) {
  const Signature signature = signature_of(call);
  const Count bytes = size_of(call.send.buffer);
  const int others = rounds.ranks - 1;
  // In place, messages would need a copy aside as well.
  if (bytes >= tuning.alltoall_limit && call.in_place == 0) {
    meet(rounds, signature);
    return WEFT_DECLINED;
  }
  // A rank posts a piece for each of the others, in their order round the ring from itself on.
  const Count longest = bytes * others <= tuning.piece_size ? bytes : tuning.piece_size / others;
  for_pieces(bytes, longest, [&](Range piece) {
    Round round(rounds, signature, others * piece.size());
    round.post([&](std::byte* to) {
      for (int place = 0, rank = rounds.rank; place < others; ++place) {
        rank = following(rounds, rank);
        pack(weft_coll_block(&call.send, rank), piece, to + place * piece.size());
      }
    });
    keep_own(call, weft_coll_block(&call.send, rounds.rank), rounds.rank, piece);
    round.await_all();
    for (int place = others - 1, rank = rounds.rank; place >= 0; --place) {
      rank = following(rounds, rank);
      unpack(round.data(rank) + place * piece.size(), weft_coll_block(&call.receive, rank), piece);
    }
  });
  return WEFT_OK;
}

}  // namespace weft::shm
