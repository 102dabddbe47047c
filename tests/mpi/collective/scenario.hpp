// Runs one collective over communicators, sizes and datatypes, and in each of its three forms.
#pragma once

#include "blocks.hpp"

namespace weft::test {

/// The n-th int that one process means for another, by their ranks in the world.
inline int datum(int from, int to, int n, int pass) {
  return (from * 1009 + to * 9176 + n * 31 + pass * 77 + 1) % 1000003;
}

struct Scenario {
  MPI_Comm communicator;
  bool inter;
  int me;
  int size;
  /// The world ranks of this process, and of those that messages go to.
  int self;
  std::vector<int> peers;
  int length;  ///< In ints.
  const Shape& send_shape;
  const Shape& receive_shape;
  bool in_place;

  int peer_count() const { return static_cast<int>(peers.size()); }
  /// For `v` calls: a length that differs between pairs of processes, and is 0 for some.
  int length_between(int one, int other) const { return (one + other) % 3 * (length / 4 * 2 + 2); }
  /// Calls `visit(root argument, root's world rank)` with several roots. The second is -1 on a
  /// rank that passes MPI_PROC_NULL.
  void for_roots(const std::function<void(int, int)>& visit) const;
};

/// Reductions need one datatype on all ranks; other calls get different ones.
enum class Types { same, mixed };

void for_scenarios(Types types, const std::function<void(const Scenario&)>& visit);

/// A duplicate of the world that has made enough calls to be in its final state.
MPI_Comm make_seasoned();
/// The world's first third and the rest. Needs two ranks.
MPI_Comm make_intercommunicator();
std::vector<int> world_ranks_of_peers(MPI_Comm communicator);

/// A call's buffers, and how to fill them for a pass.
struct Trial {
  Blocks& result;
  Blocks& expected;
  /// Fills the input and `expected`, after `result` and `expected` have been cleared.
  std::function<void(int pass)> prepare;
};

using Starter = std::function<int(MPI_Request*)>;
void run_forms(const Trial& trial, const std::function<int()>& blocking, const Starter& nonblocking,
               const Starter& persistent);

}  // namespace weft::test

/// RUN_FORMS(trial, Bcast, Ibcast, arguments...)
#define RUN_FORMS(trial, name, nonblocking_name, ...)                                     \
  ::weft::test::run_forms(                                                                \
      trial, [&] { return MPI_##name(__VA_ARGS__); },                                     \
      [&](MPI_Request* request) { return MPI_##nonblocking_name(__VA_ARGS__, request); }, \
      [&](MPI_Request* request) {                                                         \
        return MPI_##name##_init(__VA_ARGS__, MPI_INFO_NULL, request);                    \
      })
