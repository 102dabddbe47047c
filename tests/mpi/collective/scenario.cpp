// The communicators, sizes and datatypes that every collective is tried with.
#include "scenario.hpp"

#include <algorithm>
#include <numeric>
#include <set>

namespace weft::test {
namespace {

/// The usual lengths lie on both sides of a slot of coll_shm and of its smallest piece. `--large`
/// gives some beyond every default threshold.
std::vector<int> lengths_to_try() {
  const std::vector<std::string> arguments = testing::internal::GetArgvs();
  if (std::find(arguments.begin(), arguments.end(), "--large") != arguments.end()) {
    return {5002, 20002, 140002};
  }
  return {0, 2, 62, 1100};
}

bool is_inter(MPI_Comm communicator) {
  int inter = 0;
  OK(MPI_Comm_test_inter(communicator, &inter));
  return inter != 0;
}

void for_scenarios_on(MPI_Comm communicator, Types types,
                      const std::function<void(const Scenario&)>& visit) {
  const std::array<Shape, 3> shapes{Shape(Shape::plain), Shape(Shape::paired),
                                    Shape(Shape::gapped)};
  const bool inter = is_inter(communicator);
  const std::vector<int> peers = world_ranks_of_peers(communicator);
  for (const int length : lengths_to_try()) {
    for (int variant = 0; variant < (inter ? 3 : 5); ++variant) {
      // Variant 0 is plain everywhere. The last two are in place.
      const bool mixed = types == Types::mixed && variant % 3 != 0;
      const int send =
          mixed ? (variant + rank()) % 3 : std::min(variant, 2) * (variant != 3 ? 1 : 0);
      const int receive = mixed ? (send + variant) % 3 : send;
      SCOPED_TRACE((inter ? "intercommunicator, length " : "length ") + std::to_string(length) +
                   ", variant " + std::to_string(variant));
      visit({communicator, inter, rank(communicator), ranks(communicator), rank(), peers, length,
             shapes[send], shapes[receive], variant >= 3});
    }
  }
}

}  // namespace

void Scenario::for_roots(const std::function<void(int, int)>& visit) const {
  if (!inter) {
    for (const int root : std::set{1 % size, size - 1, length / 2 % size}) {
      visit(root, peers[root]);
    }
    return;
  }
  // The last rank of each group in turn.
  for (const bool first_group : {true, false}) {
    if (first_group != (self < peers[0])) {
      visit(peer_count() - 1, peers.back());
    } else if (me == size - 1) {
      visit(MPI_ROOT, self);
    } else {
      visit(MPI_PROC_NULL, -1);
    }
  }
}

MPI_Comm make_seasoned() {
  MPI_Comm communicator = MPI_COMM_NULL;
  OK(MPI_Comm_dup(MPI_COMM_WORLD, &communicator));
  for (int call = 0; call < 20; ++call) {
    OK(MPI_Barrier(communicator));
  }
  return communicator;
}

MPI_Comm make_intercommunicator() {
  const int border = (ranks() + 2) / 3;
  const bool first = rank() < border;
  MPI_Comm group = MPI_COMM_NULL;
  MPI_Comm between = MPI_COMM_NULL;
  OK(MPI_Comm_split(MPI_COMM_WORLD, first ? 0 : 1, 0, &group));
  OK(MPI_Intercomm_create(group, 0, MPI_COMM_WORLD, first ? border : 0, 7, &between));
  OK(MPI_Comm_free(&group));
  return between;
}

std::vector<int> world_ranks_of_peers(MPI_Comm communicator) {
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Group world = MPI_GROUP_NULL;
  OK((is_inter(communicator) ? MPI_Comm_remote_group : MPI_Comm_group)(communicator, &group));
  OK(MPI_Comm_group(MPI_COMM_WORLD, &world));
  int size = 0;
  OK(MPI_Group_size(group, &size));
  std::vector<int> members(size);
  std::vector<int> translated(size);
  std::iota(members.begin(), members.end(), 0);
  OK(MPI_Group_translate_ranks(group, size, members.data(), world, translated.data()));
  OK(MPI_Group_free(&group));
  OK(MPI_Group_free(&world));
  return translated;
}

void for_scenarios(Types types, const std::function<void(const Scenario&)>& visit) {
  // The even ranks, then the odd ones, each backwards: on two virtual nodes, node by node.
  MPI_Comm shuffled = MPI_COMM_NULL;
  OK(MPI_Comm_split(MPI_COMM_WORLD, 0, rank() % 2 * ranks() - rank(), &shuffled));
  for_scenarios_on(shuffled, types, visit);
  OK(MPI_Comm_free(&shuffled));
  if (ranks() > 1) {
    MPI_Comm between = make_intercommunicator();
    for_scenarios_on(between, types, visit);
    OK(MPI_Comm_free(&between));
  }
}

void run_forms(const Trial& trial, const std::function<int()>& blocking, const Starter& nonblocking,
               const Starter& persistent) {
  int pass = 0;
  const auto run = [&](const char* form, const std::function<void()>& call) {
    SCOPED_TRACE(form);
    trial.result.clear();
    trial.expected.clear();
    trial.prepare(++pass);
    call();
    trial.result.expect_equal(trial.expected);
  };
  MPI_Request request = MPI_REQUEST_NULL;
  run("blocking", [&] { OK(blocking()); });
  run("nonblocking", [&] {
    OK(nonblocking(&request));
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
  });
  OK(persistent(&request));
  for (const char* form : {"persistent", "persistent, again"}) {
    run(form, [&] {
      OK(MPI_Start(&request));
      OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    });
  }
  OK(MPI_Request_free(&request));
}

}  // namespace weft::test
