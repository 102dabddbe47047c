// What coll components promise beyond plain calls: the order of operands, types, hints and plans.
#include <algorithm>
#include <array>

#include "checks/catalog.hpp"
#include "checks/checks.hpp"

namespace weft::selftest {
namespace {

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

}  // namespace

void check_operations() {
  warm_up(MPI_COMM_WORLD);
  check_rank_order();
  for (const int count : {1, 300, 50'000}) {
    check_in_place(count);
    check_unequal_types(count);
  }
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

}  // namespace weft::selftest
