// The collectives that move data, against what the standard says each rank ends up with.
#include "scenario.hpp"

namespace weft::test {
namespace {

enum class Lengths { equal, varying, typed };

/// The data from one process for another.
std::function<int(int)> message(int from, int to, int pass) {
  return [=](int n) { return datum(from, to, n, pass); };
}

/// A block for each peer, as `owner` would have it.
Blocks block_per_peer(const Scenario& s, const Shape& shape, Lengths lengths, int owner) {
  std::vector<int> each;
  for (const int peer : s.peers) {
    each.push_back(lengths == Lengths::equal ? s.length : s.length_between(owner, peer));
  }
  return {shape, each, lengths == Lengths::equal ? Blocks::adjacent : Blocks::backwards_with_gaps};
}

Blocks own_block(const Scenario& s, const Shape& shape, Lengths lengths, int other) {
  return {shape, {lengths == Lengths::equal ? s.length : s.length_between(s.self, other)}};
}

void try_gather(const Scenario& s, Lengths lengths, int root, int holder) {
  const bool at_root = holder == s.self;
  Blocks mine = own_block(s, s.send_shape, lengths, std::max(holder, 0));
  Blocks all = block_per_peer(s, s.receive_shape, lengths, s.self);
  Blocks expected = all;
  const Trial trial{all, expected, [&](int pass) {
                      mine.fill(0, message(s.self, holder, pass));
                      for (int peer = 0; at_root && peer < s.peer_count(); ++peer) {
                        expected.fill(peer, message(s.peers[peer], holder, pass));
                      }
                      if (at_root && s.in_place) {
                        all.fill(s.me, message(s.self, holder, pass));
                      }
                    }};
  // What does not matter on this rank is left null.
  const void* send = at_root && s.in_place ? MPI_IN_PLACE : root >= 0 ? mine.data() : nullptr;
  void* receive = at_root ? all.data() : nullptr;
  MPI_Datatype type = at_root ? all.type : MPI_DATATYPE_NULL;
  if (lengths == Lengths::equal) {
    RUN_FORMS(trial, Gather, Igather, send, mine.counts[0], mine.type, receive, all.counts[0], type,
              root, s.communicator);
  } else {
    RUN_FORMS(trial, Gatherv, Igatherv, send, mine.counts[0], mine.type, receive,
              at_root ? all.counts.data() : nullptr, all.displacements.data(), type, root,
              s.communicator);
  }
}

void try_scatter(const Scenario& s, Lengths lengths, int root, int holder) {
  const bool at_root = holder == s.self;
  const bool stays = at_root && s.in_place;
  Blocks all = block_per_peer(s, s.send_shape, lengths, s.self);
  Blocks mine = own_block(s, s.receive_shape, lengths, std::max(holder, 0));
  Blocks expected = mine;
  const Trial trial{mine, expected, [&](int pass) {
                      for (int peer = 0; at_root && peer < s.peer_count(); ++peer) {
                        all.fill(peer, message(holder, s.peers[peer], pass));
                      }
                      if (root >= 0 && !stays) {
                        expected.fill(0, message(holder, s.self, pass));
                      }
                    }};
  const void* send = at_root ? all.data() : nullptr;
  void* receive = stays ? MPI_IN_PLACE : mine.data();
  if (lengths == Lengths::equal) {
    RUN_FORMS(trial, Scatter, Iscatter, send, at_root ? all.counts[0] : -1, all.type, receive,
              mine.counts[0], mine.type, root, s.communicator);
  } else {
    RUN_FORMS(trial, Scatterv, Iscatterv, send, all.counts.data(),
              at_root ? all.displacements.data() : nullptr, all.type, receive, mine.counts[0],
              mine.type, root, s.communicator);
  }
}

void try_allgather(const Scenario& s, Lengths lengths) {
  Blocks mine = own_block(s, s.send_shape, lengths, 1);
  Blocks all = block_per_peer(s, s.receive_shape, lengths, 1);
  Blocks expected = all;
  const Trial trial{
      all, expected, [&](int pass) {
        (s.in_place ? all : mine).fill(s.in_place ? s.me : 0, message(s.self, 0, pass));
        for (int peer = 0; peer < s.peer_count(); ++peer) {
          expected.fill(peer, message(s.peers[peer], 0, pass));
        }
      }};
  const void* send = s.in_place ? MPI_IN_PLACE : mine.data();
  MPI_Datatype type = s.in_place ? MPI_DATATYPE_NULL : mine.type;
  if (lengths == Lengths::equal) {
    RUN_FORMS(trial, Allgather, Iallgather, send, mine.counts[0], type, all.data(), all.counts[0],
              all.type, s.communicator);
  } else {
    RUN_FORMS(trial, Allgatherv, Iallgatherv, send, mine.counts[0], type, all.data(),
              all.counts.data(), all.displacements.data(), all.type, s.communicator);
  }
}

void try_alltoall(const Scenario& s, Lengths lengths) {
  Blocks out = block_per_peer(s, s.send_shape, lengths, s.self);
  Blocks in = block_per_peer(s, s.receive_shape, lengths, s.self);
  Blocks expected = in;
  const Trial trial{in, expected, [&](int pass) {
                      for (int peer = 0; peer < s.peer_count(); ++peer) {
                        (s.in_place ? in : out).fill(peer, message(s.self, s.peers[peer], pass));
                        expected.fill(peer, message(s.peers[peer], s.self, pass));
                      }
                    }};
  const void* send = s.in_place ? MPI_IN_PLACE : out.data();
  const int* send_counts = s.in_place ? nullptr : out.counts.data();
  if (lengths == Lengths::equal) {
    RUN_FORMS(trial, Alltoall, Ialltoall, send, out.counts[0], out.type, in.data(), in.counts[0],
              in.type, s.communicator);
  } else if (lengths == Lengths::varying) {
    RUN_FORMS(trial, Alltoallv, Ialltoallv, send, send_counts, out.displacements.data(), out.type,
              in.data(), in.counts.data(), in.displacements.data(), in.type, s.communicator);
  } else {
    RUN_FORMS(trial, Alltoallw, Ialltoallw, send, send_counts, out.byte_displacements.data(),
              out.types.data(), in.data(), in.counts.data(), in.byte_displacements.data(),
              in.types.data(), s.communicator);
  }
}

void try_with_roots(void (*attempt)(const Scenario&, Lengths, int, int), Lengths lengths) {
  for_scenarios(Types::mixed, [&](const Scenario& s) {
    s.for_roots([&](int root, int holder) { attempt(s, lengths, root, holder); });
  });
}

void try_without_root(void (*attempt)(const Scenario&, Lengths), Lengths lengths) {
  for_scenarios(Types::mixed, [&](const Scenario& s) { attempt(s, lengths); });
}

void try_broadcast(const Scenario& s, Lengths lengths, int root, int holder) {
  Blocks data = own_block(s, s.send_shape, lengths, 0);
  Blocks expected = data;
  const Trial trial{data, expected, [&](int pass) {
                      if (holder == s.self) {
                        data.fill(0, message(holder, 0, pass));
                      }
                      if (root != MPI_PROC_NULL) {
                        expected.fill(0, message(holder, 0, pass));
                      }
                    }};
  RUN_FORMS(trial, Bcast, Ibcast, data.data(), data.counts[0], data.type, root, s.communicator);
}

TEST(Reference, Broadcast) {
  try_with_roots(try_broadcast, Lengths::equal);
}

TEST(Reference, Gather) {
  try_with_roots(try_gather, Lengths::equal);
}

TEST(Reference, Gatherv) {
  try_with_roots(try_gather, Lengths::varying);
}

TEST(Reference, Scatter) {
  try_with_roots(try_scatter, Lengths::equal);
}

TEST(Reference, Scatterv) {
  try_with_roots(try_scatter, Lengths::varying);
}

TEST(Reference, Allgather) {
  try_without_root(try_allgather, Lengths::equal);
}

TEST(Reference, Allgatherv) {
  try_without_root(try_allgather, Lengths::varying);
}

TEST(Reference, Alltoall) {
  try_without_root(try_alltoall, Lengths::equal);
}

TEST(Reference, Alltoallv) {
  try_without_root(try_alltoall, Lengths::varying);
}

TEST(Reference, Alltoallw) {
  try_without_root(try_alltoall, Lengths::typed);
}

}  // namespace
}  // namespace weft::test
