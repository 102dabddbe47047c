// Rows about the short life of a communicator.
#include "row.hpp"

namespace bench {
namespace {

void count_members(MPI_Comm communicator, int expected) {
  const double one = 1;
  double members = 0;
  MPI_Allreduce(&one, &members, 1, MPI_DOUBLE, MPI_SUM, communicator);
  require(members == expected, "a sum on a new communicator");
}

void duplicate_and_sum(Row& row, int sums) {
  const int size = ranks();
  const auto live = [size](int times) {
    MPI_Comm copy = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    for (int sum = 0; sum < times; ++sum) {
      count_members(copy, size);
    }
    MPI_Comm_free(&copy);
  };
  row.measure(1, [&] { live(sums); });
  live(1);
}

void split_and_sum(Row& row) {
  const int size = ranks();
  const int key = size - rank();
  row.measure(1, [&] {
    MPI_Comm reversed = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, 0, key, &reversed);
    count_members(reversed, size);
    MPI_Comm_free(&reversed);
  });
}

void keep_many_communicators(Row& row, int count) {
  const int size = ranks();
  std::vector<MPI_Comm> copies(count);
  row.measure(count, [&] {
    for (MPI_Comm& copy : copies) {
      MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    }
    for (MPI_Comm copy : copies) {
      count_members(copy, size);
    }
    for (MPI_Comm& copy : copies) {
      MPI_Comm_free(&copy);
    }
  });
}

}  // namespace

void add_communicator_rows() {
  add_row("collectives/comm_dup", 0.25, "dup and free",
          [](Row& row) { duplicate_and_sum(row, 0); });
  add_row("collectives/dup_and_20_sums", usual_bar, "dup, 20 allreduces, free",
          [](Row& row) { duplicate_and_sum(row, 20); });
  add_row("collectives/split_and_sum", usual_bar, "split, one allreduce, free", split_and_sum);
  // MPICH has room for about 2,000.
  for (const int count : {150, 1500}) {
    add_row("growth/communicators_" + std::to_string(count), usual_bar, "dup, allreduce, free",
            [=](Row& row) { keep_many_communicators(row, count); });
  }
}

}  // namespace bench
