// What coll components promise: every kind of collective, in every form.
#include <algorithm>
#include <array>
#include <chrono>
#include <thread>

#include "checks/catalog.hpp"
#include "checks/checks.hpp"

namespace weft::selftest {
namespace {

enum class Form { blocking, nonblocking, persistent };

/// Each rank has a block of `count` numbers. Side by side, the blocks count up from 0.
class Collectives {
 public:
  Collectives(int count, Form form) : count_(count), form_(form), counts_(ranks, count) {
    for (int each = 0; each < ranks; ++each) {
      starts_.push_back(each * count);
    }
  }

  void check_rooted() {
    Numbers got = block(rank);
    call(MPI_Bcast, MPI_Ibcast, MPI_Bcast_init, got.data(), count_, MPI_LONG, root_);
    expect("broadcast", got, block(root_));
    call(MPI_Scatter, MPI_Iscatter, MPI_Scatter_init, whole_.data(), count_, MPI_LONG,
         blank(got, 1), count_, MPI_LONG, root_);
    expect("scatter", got, own_);
    call(MPI_Scatterv, MPI_Iscatterv, MPI_Scatterv_init, whole_.data(), counts_.data(),
         starts_.data(), MPI_LONG, blank(got, 1), count_, MPI_LONG, root_);
    expect("scatterv", got, own_);
    call(MPI_Gather, MPI_Igather, MPI_Gather_init, own_.data(), count_, MPI_LONG, blank(got, ranks),
         count_, MPI_LONG, root_);
    expect("gather", got, rank == root_ ? whole_ : got);
    call(MPI_Gatherv, MPI_Igatherv, MPI_Gatherv_init, own_.data(), count_, MPI_LONG,
         blank(got, ranks), counts_.data(), starts_.data(), MPI_LONG, root_);
    expect("gatherv", got, rank == root_ ? whole_ : got);
  }

  void check_exchanges() {
    Numbers got;
    call(MPI_Allgather, MPI_Iallgather, MPI_Allgather_init, own_.data(), count_, MPI_LONG,
         blank(got, ranks), count_, MPI_LONG);
    expect("allgather", got, whole_);
    call(MPI_Allgatherv, MPI_Iallgatherv, MPI_Allgatherv_init, own_.data(), count_, MPI_LONG,
         blank(got, ranks), counts_.data(), starts_.data(), MPI_LONG);
    expect("allgatherv", got, whole_);
    Numbers own_for_each;
    for (int each = 0; each < ranks; ++each) {
      own_for_each.insert(own_for_each.end(), own_.begin(), own_.end());
    }
    call(MPI_Alltoall, MPI_Ialltoall, MPI_Alltoall_init, own_for_each.data(), count_, MPI_LONG,
         blank(got, ranks), count_, MPI_LONG);
    expect("alltoall", got, whole_);
    call(MPI_Alltoallv, MPI_Ialltoallv, MPI_Alltoallv_init, whole_.data(), counts_.data(),
         starts_.data(), MPI_LONG, blank(got, ranks), counts_.data(), starts_.data(), MPI_LONG);
    expect("alltoallv", got, own_for_each);
  }

  void check_reductions() {
    Numbers got;
    call(MPI_Allreduce, MPI_Iallreduce, MPI_Allreduce_init, own_.data(), blank(got, 1), count_,
         MPI_LONG, MPI_SUM);
    expect("allreduce", got, sum_of_first(ranks));
    call(MPI_Reduce, MPI_Ireduce, MPI_Reduce_init, own_.data(), blank(got, 1), count_, MPI_LONG,
         MPI_SUM, root_);
    expect("reduce", got, rank == root_ ? sum_of_first(ranks) : got);
    call(MPI_Scan, MPI_Iscan, MPI_Scan_init, own_.data(), blank(got, 1), count_, MPI_LONG, MPI_SUM);
    expect("scan", got, sum_of_first(rank + 1));
    call(MPI_Exscan, MPI_Iexscan, MPI_Exscan_init, own_.data(), blank(got, 1), count_, MPI_LONG,
         MPI_SUM);
    expect("exscan", got, rank > 0 ? sum_of_first(rank) : got);
    call(MPI_Reduce_scatter, MPI_Ireduce_scatter, MPI_Reduce_scatter_init, whole_.data(),
         blank(got, 1), counts_.data(), MPI_LONG, MPI_SUM);
    expect("reduce-scatter", got, counting(count_, own_[0] * ranks, ranks));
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

  /// The ranks are on one machine, and so share this clock.
  void check_barrier() {
    const auto now = [] { return std::chrono::steady_clock::now().time_since_epoch().count(); };
    std::this_thread::sleep_for(std::chrono::milliseconds(rank == root_ ? 20 : 0));
    std::int64_t entered = now();
    call(MPI_Barrier, MPI_Ibarrier, MPI_Barrier_init);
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

  void expect(const char* kind, const Numbers& got, const Numbers& wanted) const {
    constexpr std::array forms{"blocking", "nonblocking", "persistent"};
    require(got == wanted, "a {} {} of {} numbers is wrong", forms[static_cast<int>(form_)], kind,
            count_);
  }

  int count_;
  Form form_;
  int root_ = ranks - 1;
  MPI_Comm communicator_ = MPI_COMM_WORLD;
  std::vector<int> counts_;
  std::vector<int> starts_;
  Numbers own_ = block(rank);
  Numbers whole_ = counting(std::size_t{1} * count_ * ranks, 0);
};

/// A component may leave a communicator's first calls to others.
void warm_up(MPI_Comm communicator) {
  for (int call = 0; call < 100; ++call) {
    MPI_Barrier(communicator);
  }
}

/// Writes the digits of its right operand after those of its left, so the order shows.
void append_digits(void* from, void* to, int* count, MPI_Datatype* /*type*/) {
  const auto* first = static_cast<const std::array<std::uint64_t, 2>*>(from);
  auto* second = static_cast<std::array<std::uint64_t, 2>*>(to);
  for (int index = 0; index < *count; ++index) {
    const auto [digits, scale] = second[index];
    second[index] = {first[index][0] * scale + digits, first[index][1] * scale};
  }
}

void check_rank_order() {
  MPI_Op append = MPI_OP_NULL;
  MPI_Op_create(append_digits, 0, &append);
  MPI_Datatype pair = committed_vector(1, 2, 2, MPI_UINT64_T);
  const std::array<std::uint64_t, 2> own{rank + 1U, 11};
  std::array<std::uint64_t, 2> got{};
  const auto digits_of_first = [](int count) {
    std::uint64_t digits = 0;
    for (int each = 0; each < count; ++each) {
      digits = digits * 11 + each + 1;
    }
    return digits;
  };
  MPI_Allreduce(own.data(), got.data(), 1, pair, append, MPI_COMM_WORLD);
  require(got[0] == digits_of_first(ranks), "an allreduce does not keep the order of the ranks");
  got = {};
  MPI_Reduce(own.data(), got.data(), 1, pair, append, 1, MPI_COMM_WORLD);
  require(rank != 1 || got[0] == digits_of_first(ranks), "a reduce does not keep the ranks' order");
  MPI_Scan(own.data(), got.data(), 1, pair, append, MPI_COMM_WORLD);
  require(got[0] == digits_of_first(rank + 1), "a scan does not keep the order of the ranks");
  MPI_Type_free(&pair);
  MPI_Op_free(&append);
}

void check_in_place(int count) {
  std::vector<double> halves(count, rank / 2.0);
  MPI_Allreduce(MPI_IN_PLACE, halves.data(), count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  require(halves == std::vector(count, ranks * (ranks - 1) / 4.0),
          "an allreduce of {} doubles in place is wrong", count);
  const Numbers whole = counting(std::size_t{1} * count * ranks, 0);
  Numbers got(whole.size());
  std::copy_n(&whole[std::size_t{1} * count * rank], count, &got[std::size_t{1} * count * rank]);
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_LONG, got.data(), count, MPI_LONG, MPI_COMM_WORLD);
  require(got == whole, "an allgather of {} numbers in place is wrong", count);
}

/// The root's numbers are adjacent, and the others' have gaps.
void check_unequal_types(int count) {
  MPI_Datatype alternate = committed_vector(count, 1, 2, MPI_LONG);
  Numbers got = rank == 0 ? counting(count, 1) : Numbers(2UL * count);
  MPI_Bcast(got.data(), rank == 0 ? count : 1, rank == 0 ? MPI_LONG : alternate, 0, MPI_COMM_WORLD);
  for (long index = 0; rank != 0 && index < count; ++index) {
    require(got[2 * index] == index + 1 && got[2 * index + 1] == 0,
            "a broadcast of {} numbers into a type with gaps is wrong", count);
  }
  MPI_Type_free(&alternate);
}

/// Rank 0 is one group, and the rest are the other.
void check_between_groups() {
  MPI_Comm group = MPI_COMM_NULL;
  MPI_Comm both = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank == 0 ? 0 : 1, 0, &group);
  MPI_Intercomm_create(group, 0, MPI_COMM_WORLD, rank == 0 ? 1 : 0, 0, &both);
  warm_up(both);
  const long own = rank + 1;
  long sum = 0;
  MPI_Allreduce(&own, &sum, 1, MPI_LONG, MPI_SUM, both);
  require(sum == (rank == 0 ? ranks * (ranks + 1L) / 2 - 1 : 1),
          "an allreduce between two groups is wrong");
  Numbers got(rank == 0 ? ranks - 1 : 1);
  MPI_Allgather(&own, 1, MPI_LONG, got.data(), 1, MPI_LONG, both);
  require(got == counting(got.size(), rank == 0 ? 2 : 1), "an allgather between groups is wrong");
  MPI_Comm_free(&both);
  MPI_Comm_free(&group);
}

}  // namespace

void check_operations() {
  warm_up(MPI_COMM_WORLD);
  check_rank_order();
  for (const int count : {1, 300, 50'000}) {
    check_in_place(count);
    check_unequal_types(count);
  }
  check_between_groups();
}

/// A plan that was made before the hints changed must still work.
void check_collective_hints() {
  const Hints foreign(Hints::Pairs{{"weft_selftest", "1"}});
  MPI_Comm hinted = MPI_COMM_NULL;
  MPI_Comm_dup_with_info(MPI_COMM_WORLD, foreign.handle, &hinted);
  const long own = rank + 1;
  Numbers sums(2);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Allreduce_init(&own, sums.data(), 1, MPI_LONG, MPI_SUM, hinted, foreign.handle, &request);
  warm_up(hinted);
  const Hints taken(MPI_Comm_get_info, hinted);
  require(!taken.pairs().contains("weft_selftest"),
          "a hint that nobody knows is reported as in use");
  MPI_Comm_set_info(hinted, taken.handle);
  MPI_Comm_set_info(hinted, foreign.handle);
  require(Hints(MPI_Comm_get_info, hinted).pairs() == taken.pairs(),
          "a communicator's hints change when it is given them again");
  MPI_Start(&request);
  MPI_Allreduce(&own, &sums[1], 1, MPI_LONG, MPI_SUM, hinted);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  require(sums == Numbers(2, ranks * (ranks + 1L) / 2), "an allreduce is wrong after new hints");
  MPI_Request_free(&request);
  MPI_Comm_free(&hinted);
}

void check_across_nodes() {
  check_collectives();
  check_operations();
}

/// Plans read their data when they start. Odd ranks start the persistent ones backwards.
void check_plans() {
  constexpr int plans = 12;
  Numbers own(plans);
  Numbers sums(2UL * plans);
  std::vector<MPI_Request> requests(2UL * plans);
  for (int plan = 0; plan < plans; ++plan) {
    MPI_Allreduce_init(&own[plan], &sums[plan], 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL,
                       &requests[plan]);
  }
  for (long round = 1; round <= 3; ++round) {
    std::ranges::copy(counting(plans, round * rank), own.begin());
    for (int plan = 0; plan < plans; ++plan) {
      MPI_Start(&requests[rank % 2 == 0 ? plan : plans - 1 - plan]);
      MPI_Iallreduce(&own[plan], &sums[plans + plan], 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD,
                     &requests[plans + plan]);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Waitall(2 * plans, requests.data(), MPI_STATUSES_IGNORE);
    for (int plan = 0; plan < 2 * plans; ++plan) {
      require(sums[plan] == round * ranks * (ranks - 1) / 2 + 1L * plan % plans * ranks,
              "one of {} allreduces that were under way together is wrong", 2 * plans);
    }
  }
  for (int plan = 0; plan < plans; ++plan) {
    MPI_Request_free(&requests[plan]);
  }
}

void check_collectives() {
  warm_up(MPI_COMM_WORLD);
  for (const int count : {1, 7, 1000, 100'000}) {
    for (const Form form : {Form::blocking, Form::nonblocking, Form::persistent}) {
      Collectives collectives(count, form);
      collectives.check_rooted();
      collectives.check_exchanges();
      collectives.check_reductions();
      collectives.check_neighbours();
      collectives.check_barrier();
    }
  }
}

}  // namespace weft::selftest
