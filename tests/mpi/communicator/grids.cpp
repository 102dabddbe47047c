// Cartesian topologies and MPI_Dims_create.
#include <functional>
#include <limits>
#include <numeric>

#include "support.hpp"

namespace weft::test {
namespace {

Ints dims_for(int nodes, Ints dims) {
  OK(MPI_Dims_create(nodes, length(dims), dims.data()));
  return dims;
}

Comm grid_of(const Ints& dims, const Ints& periods) {
  Comm grid;
  OK(MPI_Cart_create(MPI_COMM_WORLD, length(dims), dims.data(), periods.data(), 1, &grid));
  return grid;
}

/// The source and the destination.
Ints shift_on(MPI_Comm grid, int direction, int steps) {
  Ints ends(2);
  OK(MPI_Cart_shift(grid, direction, steps, &ends[0], &ends[1]));
  return ends;
}

/// The dimensions, the periods and this rank's coordinates.
std::array<Ints, 3> describe_grid(MPI_Comm grid) {
  int axes = -1;
  OK(MPI_Cartdim_get(grid, &axes));
  std::array<Ints, 3> all{Ints(axes), Ints(axes), Ints(axes)};
  OK(MPI_Cart_get(grid, axes, all[0].data(), all[1].data(), all[2].data()));
  return all;
}

TEST(Grids, ThreeDimensionsAreAsEvenAsASearchOfAllFinds) {
  for (int nodes = 1 + rank(); nodes <= 1000; nodes += ranks()) {
    Ints best;
    for (int first = 1; first <= nodes; ++first) {
      for (int second = 1; nodes % first == 0 && second <= first; ++second) {
        const int third = nodes / first / second;
        if (first * second * third == nodes && third <= second &&
            (best.empty() ||
             std::pair(first - third, -third) < std::pair(best[0] - best[2], -best[2]))) {
          best = {first, second, third};
        }
      }
    }
    ASSERT_EQ(dims_for(nodes, {0, 0, 0}), best);
  }
}

TEST(Grids, GivenDimensionsStayAndLargeNumbersWork) {
  EXPECT_EQ(dims_for(6, {0, 3, 0}), (Ints{2, 3, 1}));
  EXPECT_EQ(dims_for(5040, {0, 0, 0}), (Ints{21, 16, 15}));
  EXPECT_EQ(dims_for(72, {0, 0}), (Ints{9, 8}));
  EXPECT_EQ(dims_for(1, {}), Ints{});
  EXPECT_EQ(dims_for(2147483647, {0, 0}), (Ints{2147483647, 1}));
  EXPECT_EQ(dims_for(1 << 30, Ints(30)), Ints(30, 2));
  // No other int has as many divisors. Its largest prime factor is 19.
  for (int axes = 9; axes < 40; ++axes) {
    const Ints dims = dims_for(2095133040, Ints(axes));
    EXPECT_EQ(dims[0], 19);
    EXPECT_EQ(std::accumulate(dims.begin(), dims.end(), 1, std::multiplies()), 2095133040);
  }
  for (Ints wrong : {Ints{0, 3}, Ints{-1, 0}, Ints{1, 1}, Ints{65536, 65536}}) {
    EXPECT_CLASS(MPI_Dims_create(7, 2, wrong.data()), MPI_ERR_DIMS);
  }
}

TEST(Grids, RanksFillRowsAndOnlyPeriodicDimensionsWrap) {
  const int rows = ranks() < 4 ? 1 : 2;
  const int columns = ranks() / rows;
  const Comm made = grid_of({rows, columns}, {0, 5});
  expect_members_or_null(made, world_ranks(0, 1, rows * columns));
  int mapped = -1;
  OK(MPI_Cart_map(MPI_COMM_WORLD, 2, Ints{rows, columns}.data(), Ints{0, 1}.data(), &mapped));
  EXPECT_EQ(mapped, made.null() ? MPI_UNDEFINED : rank());
  if (made.null()) {
    return;
  }
  const Comm grid = dup(made);
  const int row = rank() / columns;
  const int column = rank() % columns;
  EXPECT_EQ(describe_grid(grid), (std::array<Ints, 3>{{{rows, columns}, {0, 1}, {row, column}}}));
  Ints coordinates(2);
  OK(MPI_Cart_coords(grid, rows * columns - 1, 2, coordinates.data()));
  EXPECT_EQ(coordinates, (Ints{rows - 1, columns - 1}));
  int found = -1;
  OK(MPI_Cart_rank(grid, Ints{row, column - 3 * columns}.data(), &found));
  EXPECT_EQ(found, rank());
  EXPECT_CLASS(MPI_Cart_rank(grid, Ints{rows, 0}.data(), &found), MPI_ERR_ARG);

  EXPECT_EQ(shift_on(grid, 0, 1), (Ints{row > 0 ? rank() - columns : MPI_PROC_NULL,
                                        row < rows - 1 ? rank() + columns : MPI_PROC_NULL}));
  const int start = row * columns;
  EXPECT_EQ(shift_on(grid, 1, -1 - columns),
            (Ints{start + (column + 1) % columns, start + (column + columns - 1) % columns}));
  EXPECT_EQ(shift_on(grid, 0, std::numeric_limits<int>::min()), Ints(2, MPI_PROC_NULL));

  std::array<Comm, 3> parts;
  OK(MPI_Cart_sub(grid, Ints{0, 1}.data(), &parts[0]));
  expect_members(parts[0], world_ranks(start, 1, start + columns));
  EXPECT_EQ(describe_grid(parts[0]), (std::array<Ints, 3>{{{columns}, {1}, {column}}}));
  OK(MPI_Cart_sub(grid, Ints{1, 0}.data(), &parts[1]));
  expect_members(parts[1], world_ranks(column, columns, rows * columns));
  OK(MPI_Cart_sub(grid, Ints{0, 0}.data(), &parts[2]));
  expect_members(parts[2], {rank()});
  EXPECT_EQ(describe_grid(parts[2])[0], Ints{});
}

TEST(Grids, AGridOfNoDimensionsHoldsOneRank) {
  expect_members_or_null(grid_of({}, {}), {0});
}

TEST(Grids, WrongArgumentsAreRefused) {
  const auto create = [](const Ints& dims) {
    Comm grid;
    return MPI_Cart_create(MPI_COMM_WORLD, length(dims), dims.data(), dims.data(), 0, &grid);
  };
  EXPECT_CLASS(create({ranks() + 1}), MPI_ERR_ARG);
  EXPECT_CLASS(create({65536, 65536}), MPI_ERR_ARG);
  EXPECT_CLASS(create({1, 0}), MPI_ERR_DIMS);
  const Comm grid = grid_of({ranks(), 1}, {0, 0});
  int out = 0;
  EXPECT_CLASS(MPI_Cart_shift(grid, 2, 1, &out, &out), MPI_ERR_DIMS);
  EXPECT_CLASS(MPI_Cart_coords(grid, 0, 1, &out), MPI_ERR_ARG);
  EXPECT_CLASS(MPI_Cart_rank(grid, nullptr, &out), MPI_ERR_ARG);
  EXPECT_CLASS(MPI_Graphdims_get(grid, &out, &out), MPI_ERR_TOPOLOGY);
  EXPECT_CLASS(MPI_Cartdim_get(split(0, 0, grid), &out), MPI_ERR_TOPOLOGY);
}

}  // namespace
}  // namespace weft::test
