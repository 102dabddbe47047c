// What coll components promise: every kind of collective, blocking and nonblocking.
#include <chrono>
#include <thread>

#include "checks.hpp"

namespace weft::selftest {
namespace {

/// Each rank has a block of `count` numbers. Side by side, the blocks count up from 0.
class Collectives {
 public:
  Collectives(int count, bool blocking)
      : count_(count), blocking_(blocking), counts_(ranks, count) {
    for (int each = 0; each < ranks; ++each) {
      starts_.push_back(each * count);
    }
  }

  void check_rooted() {
    Numbers got = block(rank);
    call(MPI_Bcast, MPI_Ibcast, got.data(), count_, MPI_LONG, root_);
    expect("broadcast", got, block(root_));
    call(MPI_Scatter, MPI_Iscatter, whole_.data(), count_, MPI_LONG, blank(got, 1), count_,
         MPI_LONG, root_);
    expect("scatter", got, own_);
    call(MPI_Scatterv, MPI_Iscatterv, whole_.data(), counts_.data(), starts_.data(), MPI_LONG,
         blank(got, 1), count_, MPI_LONG, root_);
    expect("scatterv", got, own_);
    call(MPI_Gather, MPI_Igather, own_.data(), count_, MPI_LONG, blank(got, ranks), count_,
         MPI_LONG, root_);
    expect("gather", got, rank == root_ ? whole_ : got);
    call(MPI_Gatherv, MPI_Igatherv, own_.data(), count_, MPI_LONG, blank(got, ranks),
         counts_.data(), starts_.data(), MPI_LONG, root_);
    expect("gatherv", got, rank == root_ ? whole_ : got);
  }

  void check_exchanges() {
    Numbers got;
    call(MPI_Allgather, MPI_Iallgather, own_.data(), count_, MPI_LONG, blank(got, ranks), count_,
         MPI_LONG);
    expect("allgather", got, whole_);
    call(MPI_Allgatherv, MPI_Iallgatherv, own_.data(), count_, MPI_LONG, blank(got, ranks),
         counts_.data(), starts_.data(), MPI_LONG);
    expect("allgatherv", got, whole_);
    Numbers own_for_each;
    for (int each = 0; each < ranks; ++each) {
      own_for_each.insert(own_for_each.end(), own_.begin(), own_.end());
    }
    call(MPI_Alltoall, MPI_Ialltoall, own_for_each.data(), count_, MPI_LONG, blank(got, ranks),
         count_, MPI_LONG);
    expect("alltoall", got, whole_);
    call(MPI_Alltoallv, MPI_Ialltoallv, whole_.data(), counts_.data(), starts_.data(), MPI_LONG,
         blank(got, ranks), counts_.data(), starts_.data(), MPI_LONG);
    expect("alltoallv", got, own_for_each);
  }

  void check_reductions() {
    Numbers got;
    call(MPI_Allreduce, MPI_Iallreduce, own_.data(), blank(got, 1), count_, MPI_LONG, MPI_SUM);
    expect("allreduce", got, sum_of_first(ranks));
    call(MPI_Reduce, MPI_Ireduce, own_.data(), blank(got, 1), count_, MPI_LONG, MPI_SUM, root_);
    expect("reduce", got, rank == root_ ? sum_of_first(ranks) : got);
    call(MPI_Scan, MPI_Iscan, own_.data(), blank(got, 1), count_, MPI_LONG, MPI_SUM);
    expect("scan", got, sum_of_first(rank + 1));
    call(MPI_Exscan, MPI_Iexscan, own_.data(), blank(got, 1), count_, MPI_LONG, MPI_SUM);
    expect("exscan", got, rank > 0 ? sum_of_first(rank) : got);
    call(MPI_Reduce_scatter, MPI_Ireduce_scatter, whole_.data(), blank(got, 1), counts_.data(),
         MPI_LONG, MPI_SUM);
    expect("reduce-scatter", got, counting(count_, own_[0] * ranks, ranks));
  }

  void check_neighbours() {
    const int source = left();
    const int destination = right();
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, &source, counts_.data(), 1, &destination,
                                   counts_.data(), MPI_INFO_NULL, 0, &communicator_);
    Numbers got;
    call(MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall, own_.data(), count_, MPI_LONG,
         blank(got, 1), count_, MPI_LONG);
    expect("exchange with neighbours", got, block(source));
    MPI_Comm_free(&communicator_);
    communicator_ = MPI_COMM_WORLD;
  }

  /// The ranks are on one machine, and so share this clock.
  void check_barrier() {
    const auto now = [] { return std::chrono::steady_clock::now().time_since_epoch().count(); };
    std::this_thread::sleep_for(std::chrono::milliseconds(rank == root_ ? 20 : 0));
    std::int64_t entered = now();
    call(MPI_Barrier, MPI_Ibarrier);
    const std::int64_t left_at = now();
    MPI_Sendrecv_replace(&entered, 1, MPI_INT64_T, right(), 0, left(), 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    require(left_at >= entered, "a barrier was over before rank {} had entered it", left());
  }

 private:
  Numbers block(int owner) const { return counting(count_, 1L * owner * count_); }
  Numbers sum_of_first(long blocks) const {
    return counting(count_, blocks * (blocks - 1) / 2 * count_, blocks);
  }
  long* blank(Numbers& numbers, std::size_t blocks) const {
    numbers.assign(blocks * count_, -1);
    return numbers.data();
  }

  template <class Blocking, class Nonblocking, class... Arguments>
  void call(Blocking blocking, Nonblocking nonblocking, Arguments... arguments) const {
    MPI_Request request = MPI_REQUEST_NULL;
    blocking_ ? blocking(arguments..., communicator_)
              : nonblocking(arguments..., communicator_, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }

  void expect(const char* kind, const Numbers& got, const Numbers& wanted) const {
    require(got == wanted, "a {} {} of {} numbers is wrong", blocking_ ? "blocking" : "nonblocking",
            kind, count_);
  }

  int count_;
  bool blocking_;
  int root_ = ranks - 1;
  MPI_Comm communicator_ = MPI_COMM_WORLD;
  std::vector<int> counts_;
  std::vector<int> starts_;
  Numbers own_ = block(rank);
  Numbers whole_ = counting(std::size_t{1} * count_ * ranks, 0);
};

}  // namespace

void check_collectives() {
  for (const int count : {1, 7, 1000, 100'000}) {
    for (const bool blocking : {true, false}) {
      Collectives collectives(count, blocking);
      collectives.check_rooted();
      collectives.check_exchanges();
      collectives.check_reductions();
      collectives.check_neighbours();
      collectives.check_barrier();
    }
  }
}

}  // namespace weft::selftest
