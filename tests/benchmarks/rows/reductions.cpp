// Rows of reductions, for any number of ranks.
#include "buffers.hpp"

namespace bench {
namespace {

/// Doubles to add up: at `index`, rank r has (r + 1) * (index + 1).
struct Sum {
  explicit Sum(int bytes, int blocks = 1)
      : count(bytes / static_cast<int>(sizeof(double))), mine(count * blocks), result(count) {
    const double factor = rank() + 1;
    for (std::size_t index = 0; index < mine.size(); ++index) {
      mine[index] = factor * (index + 1);
    }
  }

  /// The result should be the sum over the first `contributors` ranks, from index `first` on.
  void check(int contributors, int first = 0) const {
    const double factor = contributors * (contributors + 1) / 2.0;
    for (int index = 0; index < count; ++index) {
      require(result[index] == factor * (first + index + 1), "a sum");
    }
  }

  int count;
  std::vector<double> mine;
  std::vector<double> result;
};

void allreduce(Row& row, int bytes) {
  Sum sum(bytes);
  row.measure(1, [&] {
    MPI_Allreduce(sum.mine.data(), sum.result.data(), sum.count, MPI_DOUBLE, MPI_SUM,
                  MPI_COMM_WORLD);
  });
  sum.check(ranks());
}

void nonblocking_allreduce(Row& row, int bytes) {
  Sum sum(bytes);
  row.measure(1, [&] {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(sum.mine.data(), sum.result.data(), sum.count, MPI_DOUBLE, MPI_SUM,
                   MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  });
  sum.check(ranks());
}

/// Sums of sums would overflow, so the timed calls add zeros but for the last element.
void allreduce_in_place(Row& row, int bytes) {
  Sum sum(bytes);
  const auto add_up = [&] {
    MPI_Allreduce(MPI_IN_PLACE, sum.result.data(), sum.count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  };
  const int size = ranks();
  row.measure(1, [&] {
    sum.result.back() = 1;
    add_up();
    require(sum.result.back() == size, "a sum in place");
  });
  std::ranges::copy(sum.mine, sum.result.begin());
  add_up();
  sum.check(size);
}

void reduce_to_root(Row& row, int bytes) {
  Sum sum(bytes);
  row.measure(1, [&] {
    MPI_Reduce(sum.mine.data(), sum.result.data(), sum.count, MPI_DOUBLE, MPI_SUM, 0,
               MPI_COMM_WORLD);
  });
  if (rank() == 0) {
    sum.check(ranks());
  }
}

void reduce_scatter(Row& row, int bytes) {
  Sum sum(bytes, ranks());
  row.measure(1, [&] {
    MPI_Reduce_scatter_block(sum.mine.data(), sum.result.data(), sum.count, MPI_DOUBLE, MPI_SUM,
                             MPI_COMM_WORLD);
  });
  sum.check(ranks(), rank() * sum.count);
}

void scan(Row& row, int bytes) {
  Sum sum(bytes);
  row.measure(1, [&] {
    MPI_Scan(sum.mine.data(), sum.result.data(), sum.count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  });
  sum.check(rank() + 1);
}

void exscan(Row& row) {
  Sum sum(sizeof(double));
  row.measure(1, [&] {
    MPI_Exscan(sum.mine.data(), sum.result.data(), 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  });
  if (rank() > 0) {
    sum.check(rank());
  }
}

void find_minimum(Row& row) {
  struct Located {
    double value;
    int rank;
  };
  const Located mine{-1.0 - rank(), rank()};
  Located least{};
  row.measure(1,
              [&] { MPI_Allreduce(&mine, &least, 1, MPI_DOUBLE_INT, MPI_MINLOC, MPI_COMM_WORLD); });
  require(least.value == -ranks() && least.rank == ranks() - 1, "the minimum and its place");
}

}  // namespace

void add_reduction_rows() {
  Series{"collectives", "allreduce", "a sum of doubles", allreduce}
      .at(8, 0.65)
      .at(mib, 1.00)
      .sweep();
  Series{"collectives", "iallreduce", "with its `Wait`", nonblocking_allreduce}.at(8).at(64 * kib);
  Series{"collectives", "allreduce_in_place", "with `MPI_IN_PLACE`", allreduce_in_place}
      .at(2 * kib)
      .at(64 * kib)
      .at(8 * mib);
  Series{"collectives", "reduce", "to rank 0", reduce_to_root}.at(8).at(mib).sweep();
  Series{"collectives", "reduce_scatter", "that much for each rank", reduce_scatter}.at(64 * kib);
  Series{"collectives", "scan", "a prefix sum of doubles", scan}.at(64 * kib);
  add_row("collectives/exscan", usual_bar, "of one double", exscan);
  add_row("collectives/minloc", usual_bar, "`Allreduce` of one `MPI_DOUBLE_INT`", find_minimum);
  Series{"crowded", "crowded_allreduce", "on 8 ranks", allreduce}.at(8, 1.00);
}

}  // namespace bench
