// Cartesian topologies. Ranks fill a grid in row-major order, and all the calls are local.
#include "calls/topology.hpp"
#include "mpi/communicator/communicator.hpp"
#include "mpi/group/identifier.hpp"
#include "mpi/topology/lists.hpp"
#include "mpi/topology/publish.hpp"

namespace weft {
namespace {

std::int64_t wrap_round(std::int64_t coordinate, int extent) {
  return (coordinate % extent + extent) % extent;
}

class Grid : public Topology {
 public:
  /// The grid as `rank` sees it.
  Grid(std::span<const int> sizes, std::span<const int> periods, int rank)
      : Topology(MPI_CART), extents(sizes.begin(), sizes.end()), strides_(sizes.size()) {
    for (const int period : periods) {
      periodic.push_back(period != 0 ? 1 : 0);
    }
    for (int axis = axes() - 1, stride = 1; axis >= 0; stride *= extents[axis--]) {
      strides_[axis] = stride;
    }
    for (int axis = 0; axis < axes(); ++axis) {
      sources.push_back(shifted(rank, axis, -1));
      sources.push_back(shifted(rank, axis, 1));
    }
    destinations = sources;
  }

  static const Grid& of(const Communicator& communicator) {
    return static_cast<const Grid&>(Topology::of(communicator, MPI_CART));
  }

  int axes() const { return static_cast<int>(extents.size()); }
  int coordinate(int rank, int axis) const { return rank / strides_[axis] % extents[axis]; }

  /// The rank that lies `steps` from `rank` along an axis; MPI_PROC_NULL beyond an edge.
  int shifted(int rank, int axis, std::int64_t steps) const {
    const int from = coordinate(rank, axis);
    const std::int64_t to = wrap_round(from + steps, extents[axis]);
    if (to != from + steps && periodic[axis] == 0) {
      return MPI_PROC_NULL;
    }
    return rank + static_cast<int>(to - from) * strides_[axis];
  }

  /// The ranks that differ from `rank` only along an axis, and itself.
  StridedRange line_through(int rank, int axis) const {
    return {rank - coordinate(rank, axis) * strides_[axis], extents[axis], strides_[axis]};
  }

  void write_coordinates(int rank, int room, int* coordinates) const {
    if (room < axes()) {
      fail(MPI_ERR_ARG, "'maxdims' is {}, but the grid has {} dimensions", room, axes());
    }
    int axis = 0;
    for (int& result : std::span(coordinates, axes())) {
      result = coordinate(rank, axis++);
    }
  }

  std::vector<int> extents;
  std::vector<int> periodic;

 private:
  std::vector<int> strides_;
};

/// How many ranks the grid holds, which must fit in the communicator.
int checked_grid_size(const Communicator& communicator, int axes, const int* extents) {
  communicator.require_intra();
  if (axes < 0) {
    fail(MPI_ERR_DIMS, "the number of dimensions is negative ({})", axes);
  }
  std::int64_t size = 1;
  for (const int extent : std::span(extents, axes)) {
    if (extent <= 0) {
      fail(MPI_ERR_DIMS, "a dimension is {}, but must be positive; MPI_Dims_create fills in zeros",
           extent);
    }
    size *= extent;
    if (size > communicator.size()) {
      fail(MPI_ERR_ARG, "the grid needs at least {} ranks, and the communicator has {}", size,
           communicator.size());
    }
  }
  return static_cast<int>(size);
}

}  // namespace

void calls::cart_create(Communicator& parent, int axes, const int* extents, const int* periods,
                        int /*reorder*/, MPI_Comm& made) {
  made = MPI_COMM_NULL;
  const int size = checked_grid_size(parent, axes, extents);
  made = publish_with_topology(
      parent, parent.next_id(), size,
      new Grid(std::span(extents, axes), std::span(periods, axes), parent.rank()));
}

void calls::cart_map(Communicator& communicator, int axes, const int* extents,
                     const int* /*periods*/, int& rank) {
  const int size = checked_grid_size(communicator, axes, extents);
  rank = communicator.rank() < size ? communicator.rank() : MPI_UNDEFINED;
}

void calls::cart_sub(Communicator& parent, const int* keep, MPI_Comm& made) {
  const Grid& grid = Grid::of(parent);
  checked_list(keep, grid.axes(), "remain_dims");
  // Start from this rank, and spread along each axis that is kept.
  Ranges ranks(StridedRange{parent.rank()});
  std::vector<int> extents;
  std::vector<int> periods;
  for (int axis = 0; axis < grid.axes(); ++axis) {
    if (keep[axis] == 0) {
      continue;
    }
    extents.push_back(grid.extents[axis]);
    periods.push_back(grid.periodic[axis]);
    const Ranges starts = std::exchange(ranks, {});
    for (int index = 0; index < starts.size(); ++index) {
      ranks.add(grid.line_through(static_cast<int>(starts[index]), axis));
    }
  }
  const Ref<Communicator> part =
      make_child(parent, derive_id(parent.next_id(), ranks[0]), parent.group().subset(ranks));
  part->topology = new Grid(extents, periods, part->rank());
  made = publish(part);
}

void calls::cartdim_get(Communicator& communicator, int& axes) {
  axes = Grid::of(communicator).axes();
}

void calls::cart_get(Communicator& communicator, int room, int* extents, int* periods,
                     int* coordinates) {
  const Grid& grid = Grid::of(communicator);
  grid.write_coordinates(communicator.rank(), room, coordinates);
  copy_list(grid.extents, extents, room, "dims");
  copy_list(grid.periodic, periods, room, "periods");
}

void calls::cart_coords(Communicator& communicator, int rank, int room, int* coordinates) {
  Grid::of(communicator).write_coordinates(rank, room, coordinates);
}

void calls::cart_rank(Communicator& communicator, const int* coordinates, int& rank) {
  const Grid& grid = Grid::of(communicator);
  checked_list(coordinates, grid.axes(), "coords");
  int found = 0;
  for (int axis = 0; axis < grid.axes(); ++axis) {
    found = grid.shifted(found, axis, coordinates[axis]);
    if (found == MPI_PROC_NULL) {
      fail(MPI_ERR_ARG, "coordinate {} is {}, but that dimension has size {} and is not periodic",
           axis, coordinates[axis], grid.extents[axis]);
    }
  }
  rank = found;
}

void calls::cart_shift(Communicator& communicator, int axis, int steps, int& source,
                       int& destination) {
  const Grid& grid = Grid::of(communicator);
  if (axis < 0 || axis >= grid.axes()) {
    fail(MPI_ERR_DIMS, "the direction is {}, but the grid has {} dimensions", axis, grid.axes());
  }
  source = grid.shifted(communicator.rank(), axis, -std::int64_t{steps});
  destination = grid.shifted(communicator.rank(), axis, steps);
}

}  // namespace weft
