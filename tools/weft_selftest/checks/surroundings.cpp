// What the core tells a component of its surroundings, and what it makes of the descriptor's
// counters and tags.
#include <sched.h>

#include <algorithm>
#include <set>
#include <utility>

#include "checks/catalog.hpp"
#include "checks/checks.hpp"

namespace weft::selftest {
namespace {

void check_binding() {
  const weft_binding* binding = nullptr;
  succeeded(core().peers->binding(&binding), "'binding'");
  constexpr int most_cpus = 1 << 16;
  std::vector<cpu_set_t> allowed(most_cpus / CPU_SETSIZE);
  const std::size_t size = run_of(allowed).size;
  sched_getaffinity(0, size, allowed.data());
  std::vector<int> cpus;
  for (int cpu = 0; cpu < most_cpus; ++cpu) {
    if (CPU_ISSET_S(cpu, size, allowed.data())) {
      cpus.push_back(cpu);
    }
  }
  require(std::ranges::equal(std::span(binding->cpus, binding->cpu_count), cpus),
          "'binding' does not list the CPUs that Linux allows");
}

/// Sums one number from each rank, by whichever coll the communicator chooses, in both forms.
long sum_over(weft_communicator* communicator, long own, const weft_datatype* number) {
  long sum = 0;
  const weft_coll_call call{.kind = WEFT_COLL_ALLREDUCE,
                            .send = {{&own, 1, number}},
                            .receive = {{&sum, 1, number}},
                            .operation = core().data->predefined_operation(WEFT_OP_SUM)};
  succeeded(core().communicators->run(communicator, &call, sizeof call), "'run'");
  const long blocking = std::exchange(sum, 0);
  Ending ending;
  succeeded(ending.await(core().communicators->start(communicator, &call, sizeof call, &ending),
                         "'start'"),
            "'start'");
  require(sum == blocking, "'start' gives the sum {}, and 'run' {}", sum, blocking);
  return sum;
}

void pass_with_tag(weft_communicator* world, int tag) {
  int sent = tag + rank % 2;
  int got = 0;
  const weft_buffer out{&sent, sizeof sent, core().data->byte()};
  const weft_buffer in{&got, sizeof got, core().data->byte()};
  Ending sending;
  Ending receiving;
  const weft_status started =
      core().messages->receive(world, left(), tag, &in, &receiving, nullptr);
  succeeded(sending.await(core().messages->send(world, right(), tag, &out, &sending), "a send"),
            "a send");
  succeeded(receiving.await(started, "a receive"), "a receive");
  require(got == tag + left() % 2, "a message with the tag {} is wrong", tag);
}

/// The ranks are dealt to two nodes in turn.
void check_nodes(const weft_communicator* world) {
  const weft_communicator_services& services = *core().communicators;
  require(services.nodes(world) == 2, "'nodes' does not count two");
  require(services.ranks_on_node(world, 0) == (ranks + 1) / 2 &&
              services.ranks_on_node(world, 1) == ranks / 2,
          "'ranks_on_node' is wrong");
  require((services.nodes_are_consecutive(world) != 0) == (ranks == 2),
          "'nodes_are_consecutive' is wrong");
  for (int each = 0; each < ranks; ++each) {
    int node = -1;
    int on_node = -1;
    services.ranks_in_levels(world, each, &node, &on_node);
    require(node == each % 2 && on_node == each / 2, "'ranks_in_levels' is wrong for {}", each);
    require(services.rank_at(world, node, on_node) == each, "'rank_at' is wrong for {}", each);
  }
}

}  // namespace

void check_place() {
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &node);
  int local_rank = -1;
  MPI_Comm_rank(node, &local_rank);
  MPI_Comm_free(&node);
  inside(MPI_COMM_WORLD, [&](weft_communicator* world) {
    const weft_job& job = *core().peers->job();
    require(job.local_rank == local_rank, "the local rank is {}, and not {}", job.local_rank,
            local_rank);
    require(job.node == core().peers->node(core().communicators->peer(world, rank)),
            "the job's node is not that of this process");
    check_binding();
    require(core().parameters->declared("coll") != 0 && core().parameters->declared("coll_") == 0,
            "'declared' does not know the parameters");
    require(core().parameters->foreign_variable("mca_base_component_path") == nullptr,
            "'foreign_variable' names a variable that Weft does not read");
  });
}

/// The even ranks are on one node, and the odd ones on the other.
void check_levels() {
  const weft_datatype* number = plain_type(MPI_LONG);
  inside(MPI_COMM_WORLD, [&](weft_communicator* world) {
    const weft_communicator_services& services = *core().communicators;
    require(core().peers->job()->local_rank == rank / 2, "the local rank is wrong on two nodes");
    check_nodes(world);
    weft_communicator* node = nullptr;
    weft_communicator* leaders = nullptr;
    const weft_status answer = succeeded(services.levels(world, &node, &leaders), "'levels'");
    require((answer == WEFT_DECLINED) == (ranks == 2), "'levels' answers {}", answer);
    if (answer == WEFT_DECLINED) {
      return;
    }
    const long members = (ranks + 1 - rank % 2) / 2;
    require(services.rank(node) == rank / 2 &&
                sum_over(node, rank, number) == members * (members - 1 + rank % 2),
            "the communicator of the node has the wrong ranks");
    require(rank < 2 ? leaders != nullptr && sum_over(leaders, 10 + rank, number) == 21
                     : leaders == nullptr,
            "the communicator of the leaders has the wrong ranks");
    require(services.levels(node, &node, &leaders) == WEFT_DECLINED, "one node has two levels");
  });
}

void check_tags() {
  inside(MPI_COMM_WORLD, [](weft_communicator* world) {
    std::set<int> taken;
    for (const weft_component* component : open_components()) {
      if (component->first_tag != nullptr) {
        const int first = *component->first_tag;
        const auto overlaps = [&](int other) { return std::abs(other - first) < WEFT_OWN_TAGS; };
        require(first <= -WEFT_OWN_TAGS && std::ranges::none_of(taken, overlaps),
                "the tags of {} {} are not its own", component->framework, component->name);
        taken.insert(first);
      }
    }
    // These would never match if another rank had other ranges.
    for (const int first : taken) {
      pass_with_tag(world, first + WEFT_OWN_TAGS - 2);
    }
  });
}

void check_counters() {
  const weft_component* component = subject_component();
  if (component == nullptr || component->counter_count == 0) {
    return;
  }
  constexpr std::array classes{MPI_T_PVAR_CLASS_COUNTER, MPI_T_PVAR_CLASS_AGGREGATE,
                               MPI_T_PVAR_CLASS_LEVEL};
  int unused = 0;
  MPI_T_init_thread(MPI_THREAD_SINGLE, &unused);
  MPI_T_pvar_session session = MPI_T_PVAR_SESSION_NULL;
  MPI_T_pvar_session_create(&session);
  for (const weft_counter& counter : std::span(component->counters, component->counter_count)) {
    const std::string name =
        fmt::format("{}_{}_{}", component->framework, component->name, counter.name);
    int index = 0;
    MPI_T_pvar_handle handle = MPI_T_PVAR_HANDLE_NULL;
    std::uint64_t value = 0;
    require(MPI_T_pvar_get_index(name.c_str(), classes.at(counter.kind), &index) == MPI_SUCCESS &&
                MPI_T_pvar_handle_alloc(session, index, nullptr, &handle, &unused) == MPI_SUCCESS &&
                MPI_T_pvar_read(session, handle, &value) == MPI_SUCCESS,
            "MPI_T cannot read the counter {}", name);
    require(*counter.value <= INT64_MAX, "the counter {} has fallen below zero", name);
    require(counter.kind != WEFT_COUNTER_LEVEL || value == *counter.value,
            "MPI_T reads {} as {}, and it is {}", name, value, *counter.value);
  }
  MPI_T_pvar_session_free(&session);
  MPI_T_finalize();
}

}  // namespace weft::selftest
