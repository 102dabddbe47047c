// What coll components promise: every kind of collective, in every form, within a group and between
// two.
#include <algorithm>
#include <array>
#include <chrono>
#include <thread>

#include "checks/catalog.hpp"
#include "checks/checks.hpp"

namespace weft::selftest {
namespace {

enum class Form { blocking, nonblocking, persistent };

constexpr std::array all_forms{Form::blocking, Form::nonblocking, Form::persistent};

/// Ranks of MPI_COMM_WORLD in a row.
struct Group {
  int first;
  int size;

  bool has(int world_rank) const { return first <= world_rank && world_rank < first + size; }
};

/// Lets the library work, and the other ranks have the CPU.
void idle() {
  int found = 0;
  MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
  std::this_thread::sleep_for(std::chrono::microseconds(200));
}

/// Each rank has a block of `count` numbers. Side by side, the world's blocks count up from 0.
/// `remote` is the group that data comes from, which on an intracommunicator is `local` again.
class Collectives {
 public:
  Collectives(MPI_Comm communicator, Group local, Group remote, int count, Form form)
      : communicator_(communicator), local_(local), remote_(remote), count_(count), form_(form) {
    for (int each = 0; each < remote.size; ++each) {
      starts_.push_back(each * count);
    }
  }

  /// `root` is a rank of the world.
  void check_rooted(int root) {
    const bool is_served = remote_.has(root);
    const int named = is_served ? root - remote_.first : rank == root ? MPI_ROOT : MPI_PROC_NULL;
    Numbers got = own_;
    call(MPI_Bcast, MPI_Ibcast, MPI_Bcast_init, got.data(), count_, MPI_LONG, named);
    expect("broadcast", got, is_served ? block(root) : own_);
    call(MPI_Scatter, MPI_Iscatter, MPI_Scatter_init, whole_.data(), count_, MPI_LONG,
         blank(got, 1), count_, MPI_LONG, named);
    expect("scatter", got, is_served ? own_ : got);
    call(MPI_Scatterv, MPI_Iscatterv, MPI_Scatterv_init, whole_.data(), counts_.data(),
         starts_.data(), MPI_LONG, blank(got, 1), count_, MPI_LONG, named);
    expect("scatterv", got, is_served ? own_ : got);
    call(MPI_Gather, MPI_Igather, MPI_Gather_init, own_.data(), count_, MPI_LONG,
         blank(got, remote_.size), count_, MPI_LONG, named);
    expect("gather", got, rank == root ? whole_ : got);
    call(MPI_Gatherv, MPI_Igatherv, MPI_Gatherv_init, own_.data(), count_, MPI_LONG,
         blank(got, remote_.size), counts_.data(), starts_.data(), MPI_LONG, named);
    expect("gatherv", got, rank == root ? whole_ : got);
    call(MPI_Reduce, MPI_Ireduce, MPI_Reduce_init, own_.data(), blank(got, 1), count_, MPI_LONG,
         MPI_SUM, named);
    expect("reduce", got, rank == root ? sum_of(remote_) : got);
  }

  void check_exchanges() {
    Numbers got;
    call(MPI_Allgather, MPI_Iallgather, MPI_Allgather_init, own_.data(), count_, MPI_LONG,
         blank(got, remote_.size), count_, MPI_LONG);
    expect("allgather", got, whole_);
    call(MPI_Allgatherv, MPI_Iallgatherv, MPI_Allgatherv_init, own_.data(), count_, MPI_LONG,
         blank(got, remote_.size), counts_.data(), starts_.data(), MPI_LONG);
    expect("allgatherv", got, whole_);
    // Each pair of ranks has a block of its own in either direction.
    const Numbers for_each = counting(whole_.size(), (1L * rank * ranks + remote_.first) * count_);
    Numbers from_each;
    for (int each = remote_.first; remote_.has(each); ++each) {
      std::ranges::copy(block(each * ranks + rank), std::back_inserter(from_each));
    }
    call(MPI_Alltoall, MPI_Ialltoall, MPI_Alltoall_init, for_each.data(), count_, MPI_LONG,
         blank(got, remote_.size), count_, MPI_LONG);
    expect("alltoall", got, from_each);
    call(MPI_Alltoallv, MPI_Ialltoallv, MPI_Alltoallv_init, for_each.data(), counts_.data(),
         starts_.data(), MPI_LONG, blank(got, remote_.size), counts_.data(), starts_.data(),
         MPI_LONG);
    expect("alltoallv", got, from_each);
  }

  void check_reductions() {
    Numbers got;
    call(MPI_Allreduce, MPI_Iallreduce, MPI_Allreduce_init, own_.data(), blank(got, 1), count_,
         MPI_LONG, MPI_SUM);
    expect("allreduce", got, sum_of(remote_));
    // Two groups must send equally much, whatever their sizes.
    const int blocks = is_between_groups() ? remote_.size : 1;
    const int share = blocks * count_;
    const std::vector<int> shares(local_.size, share);
    const Numbers all = counting(std::size_t{1} * share * local_.size, own_[0]);
    call(MPI_Reduce_scatter, MPI_Ireduce_scatter, MPI_Reduce_scatter_init, all.data(),
         blank(got, blocks), shares.data(), MPI_LONG, MPI_SUM);
    const long start = 1L * (rank - local_.first) * share;
    expect("reduce-scatter", got,
           counting(share, sum_of(remote_)[0] + start * remote_.size, remote_.size));
  }

  /// Only for the world, as is the next.
  void check_scans() {
    Numbers got;
    call(MPI_Scan, MPI_Iscan, MPI_Scan_init, own_.data(), blank(got, 1), count_, MPI_LONG, MPI_SUM);
    expect("scan", got, sum_of({0, rank + 1}));
    call(MPI_Exscan, MPI_Iexscan, MPI_Exscan_init, own_.data(), blank(got, 1), count_, MPI_LONG,
         MPI_SUM);
    expect("exscan", got, rank > 0 ? sum_of({0, rank}) : got);
  }

  void check_neighbours() {
    const int source = left();
    const int destination = right();
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, &source, counts_.data(), 1, &destination,
                                   counts_.data(), MPI_INFO_NULL, 0, &communicator_);
    Numbers got;
    call(MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall, MPI_Neighbor_alltoall_init, own_.data(),
         count_, MPI_LONG, blank(got, 1), count_, MPI_LONG);
    expect("exchange with neighbours", got, block(source));
    MPI_Comm_free(&communicator_);
    communicator_ = MPI_COMM_WORLD;
  }

  /// Each rank in turn comes a while after all the others. `step` counts these late entries.
  void check_barrier() {
    Signals& signals = ledger->signals;
    const auto delay = std::chrono::microseconds(100'000 / std::max(ranks, 10));
    for (int late = 0; late < ranks; ++late) {
      const int turn = ++barriers;
      if (rank == late) {
        while (signals.arrivals < turn * (ranks - 1)) {
          idle();
        }
        const auto until = std::chrono::steady_clock::now() + delay;
        while (std::chrono::steady_clock::now() < until) {
          idle();
        }
      }
      // Between groups, a rank may be through before one of its own group has come.
      while (signals.step < turn - 1) {
        idle();
      }
      ++(rank == late ? signals.step : signals.arrivals);
      call(MPI_Barrier, MPI_Ibarrier, MPI_Barrier_init);
      require(signals.step >= turn || !remote_.has(late),
              "a {} was over before rank {} had entered it", name_of("barrier"), late);
    }
  }

 private:
  bool is_between_groups() const { return local_.first != remote_.first; }
  Numbers block(int owner) const { return counting(count_, 1L * owner * count_); }
  Numbers sum_of(Group group) const {
    const long size = group.size;
    return counting(count_, (size * group.first + size * (size - 1) / 2) * count_, size);
  }
  long* blank(Numbers& numbers, std::size_t blocks) const {
    numbers.assign(blocks * count_, -1);
    return numbers.data();
  }

  void call(auto blocking, auto nonblocking, auto persistent, auto... arguments) const {
    MPI_Request request = MPI_REQUEST_NULL;
    if (form_ == Form::blocking) {
      blocking(arguments..., communicator_);
    } else if (form_ == Form::nonblocking) {
      nonblocking(arguments..., communicator_, &request);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
      persistent(arguments..., communicator_, MPI_INFO_NULL, &request);
      MPI_Start(&request);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
      MPI_Request_free(&request);
    }
  }

  std::string name_of(const char* kind) const {
    constexpr std::array forms{"blocking", "nonblocking", "persistent"};
    return fmt::format("{} {}{}", forms[static_cast<int>(form_)], kind,
                       is_between_groups() ? " between groups" : "");
  }

  void expect(const char* kind, const Numbers& got, const Numbers& wanted) const {
    require(got == wanted, "a {} is wrong with {} numbers", name_of(kind), count_);
  }

  /// How many this job has checked.
  static inline int barriers = 0;

  MPI_Comm communicator_;
  Group local_;
  Group remote_;
  int count_;
  Form form_;
  std::vector<int> counts_ = std::vector<int>(remote_.size, count_);
  std::vector<int> starts_;
  Numbers own_ = block(rank);
  Numbers whole_ = counting(std::size_t{1} * count_ * remote_.size, 1L * count_ * remote_.first);
};

void check_within_world(std::initializer_list<int> counts) {
  const Group world{0, ranks};
  warm_up(MPI_COMM_WORLD);
  for (const Form form : all_forms) {
    for (const int count : counts) {
      Collectives collectives(MPI_COMM_WORLD, world, world, count, form);
      collectives.check_rooted(ranks - 1);
      collectives.check_exchanges();
      collectives.check_reductions();
      collectives.check_scans();
      collectives.check_neighbours();
    }
    Collectives(MPI_COMM_WORLD, world, world, 0, form).check_barrier();
  }
}

/// The lower half of the ranks is one group, and the rest are the other. Each has a root in turn.
void check_between_halves(std::initializer_list<int> counts) {
  const Group lower{0, ranks / 2};
  const Group upper{lower.size, ranks - lower.size};
  const Group local = lower.has(rank) ? lower : upper;
  const Group remote = lower.has(rank) ? upper : lower;
  MPI_Comm group = MPI_COMM_NULL;
  MPI_Comm both = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, local.first, 0, &group);
  MPI_Intercomm_create(group, 0, MPI_COMM_WORLD, remote.first, 0, &both);
  warm_up(both);
  for (const Form form : all_forms) {
    for (const int count : counts) {
      Collectives collectives(both, local, remote, count, form);
      collectives.check_rooted(0);
      collectives.check_rooted(ranks - 1);
      collectives.check_exchanges();
      collectives.check_reductions();
    }
    Collectives(both, local, remote, 0, form).check_barrier();
  }
  MPI_Comm_free(&both);
  MPI_Comm_free(&group);
}

}  // namespace

void check_collectives() {
  check_within_world({1, 7, 1000, 100'000});
}

void check_between_groups() {
  check_between_halves({1, 300, 20'000});
}

/// It has more ranks and a slower path, and so fewer sizes.
void check_across_nodes() {
  check_within_world({1, 1000, 20'000});
  check_operations();
  check_collective_hints();
  check_between_halves({300});
}

}  // namespace weft::selftest
