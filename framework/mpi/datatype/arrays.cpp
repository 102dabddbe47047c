// The constructors of parts of multidimensional arrays: subarray and darray.
#include <algorithm>

#include "calls/datatype.hpp"
#include "mpi/datatype/arithmetic.hpp"
#include "mpi/datatype/recipe.hpp"

namespace weft::calls {
namespace {

void require_array(int ndims, int order) {
  if (ndims < 1) {
    fail(MPI_ERR_ARG, "ndims is {}; an array has at least one dimension", ndims);
  }
  if (order != MPI_ORDER_C && order != MPI_ORDER_FORTRAN) {
    fail(MPI_ERR_ARG, "order is {}, which is neither MPI_ORDER_C nor MPI_ORDER_FORTRAN", order);
  }
}

/// Level 0 is the dimension whose index changes fastest in memory.
int dimension_at(int level, int ndims, int order) {
  return order == MPI_ORDER_C ? ndims - 1 - level : level;
}

/// One dimension of a distributed array: `size` indices, dealt to `processes` in blocks.
struct Dealing {
  Count size;
  Count processes;
  Count block;
};

Dealing checked_dealing(int dimension, Count size, int distribution, int argument, int processes) {
  if (size < 1) {
    fail(MPI_ERR_ARG, "array_of_gsizes[{}] is {}; it must be positive", dimension, size);
  }
  if (distribution == MPI_DISTRIBUTE_NONE) {
    if (processes != 1) {
      fail(MPI_ERR_ARG, "dimension {} is not distributed, but array_of_psizes[{}] is {} and not 1",
           dimension, dimension, processes);
    }
    return {size, 1, size};
  }
  if (distribution != MPI_DISTRIBUTE_BLOCK && distribution != MPI_DISTRIBUTE_CYCLIC) {
    fail(MPI_ERR_ARG, "array_of_distribs[{}] is {}, which is no MPI_DISTRIBUTE_ constant",
         dimension, distribution);
  }
  const Count least = distribution == MPI_DISTRIBUTE_BLOCK ? (size - 1) / processes + 1 : 1;
  if (argument == MPI_DISTRIBUTE_DFLT_DARG) {
    return {size, processes, least};
  }
  // The standard ABI took a possible size for that constant. Other ABIs' adapters pass it negated.
  if (argument == -MPI_DISTRIBUTE_DFLT_DARG) {
    argument = MPI_DISTRIBUTE_DFLT_DARG;
  }
  if (argument < least) {
    fail(MPI_ERR_ARG, "array_of_dargs[{}] is {}; it must be at least {}", dimension, argument,
         least);
  }
  return {size, processes, argument};
}

/// A type that the program never sees, to be made of `part`.
Ref<Datatype> unnamed_type(const Ref<Datatype>& part) {
  Ref<Datatype> type = make_ref<Datatype>();
  type->inner = part;
  return type;
}

/// The items that one process owns of a row of `item`s: whole blocks, and then perhaps part of one.
Ref<Datatype> dealt_row(const Ref<Datatype>& item, const Dealing& dealing, Count process) {
  const Count row_extent = checked_product(dealing.size, item->extent);
  const Count first = std::min(checked_product(process, dealing.block), dealing.size);
  const Count round = checked_product(dealing.processes, dealing.block);
  const Count left = dealing.size - first;
  const Count whole = left < dealing.block ? 0 : (left - dealing.block) / round + 1;
  const Count rest = std::max<Count>(left - checked_product(whole, round), 0);

  const Ref<Datatype> blocks = unnamed_type(item);
  blocks->blocks.allocate(1)[0] = {0, dealing.block, item.get()};
  blocks->loops.allocate(1)[0] = {whole, whole > 1 ? round * item->extent : 0};
  blocks->measure();

  Ref<Datatype> row = unnamed_type(blocks);
  const std::span<weft_dt_block> parts = row->blocks.allocate(2);
  parts[0] = {first * item->extent, 1, blocks.get()};
  parts[1] = {(dealing.size - rest) * item->extent, rest, item.get()};
  row->measure();
  row->set_bounds(0, row_extent);
  return row;
}

/// The processes of a grid are numbered in row-major order, whatever the array's.
Count grid_coordinate(int rank, int dimension, std::span<const int> grid) {
  for (const int processes : grid.subspan(dimension + 1)) {
    rank /= processes;
  }
  return rank % grid[dimension];
}

void require_grid(int size, int rank, std::span<const int> grid) {
  if (rank < 0 || rank >= size) {
    fail(MPI_ERR_ARG, "rank {} is not one of {} processes", rank, size);
  }
  Count product = 1;
  for (const int processes : grid) {
    if (processes < 1) {
      fail(MPI_ERR_ARG, "array_of_psizes holds {}; every entry must be positive", processes);
    }
    product = std::min(product * processes, Count{size} + 1);
  }
  if (product != size) {
    fail(MPI_ERR_ARG, "the entries of array_of_psizes do not multiply to size, which is {}", size);
  }
}

}  // namespace

void type_create_subarray(int ndims, CountArray array_of_sizes, CountArray array_of_subsizes,
                          CountArray array_of_starts, int order, Datatype& oldtype,
                          MPI_Datatype& newtype, bool large) {
  require_array(ndims, order);
  const Ref<Datatype> type = start_type(MPI_COMBINER_SUBARRAY, large,
                                        {{ArgumentKind::integer, ndims},
                                         {ArgumentKind::count, array_of_sizes, ndims},
                                         {ArgumentKind::count, array_of_subsizes, ndims},
                                         {ArgumentKind::count, array_of_starts, ndims},
                                         {ArgumentKind::integer, order}},
                                        &oldtype);
  const std::span<weft_dt_loop> loops = type->loops.allocate(ndims);
  Count stride = oldtype.extent;
  Count displacement = 0;
  for (int level = 0; level < ndims; ++level) {
    const int dimension = dimension_at(level, ndims, order);
    const Count size = array_of_sizes[dimension];
    const Count subsize = array_of_subsizes[dimension];
    const Count start = array_of_starts[dimension];
    if (size < 1 || subsize < 0 || start < 0 || start > size - subsize) {
      fail(MPI_ERR_ARG, "in dimension {}, {} items from {} on do not lie in an array of {}",
           dimension, subsize, start, size);
    }
    loops[level] = {subsize, stride};
    displacement = checked_sum(displacement, checked_product(start, stride));
    stride = checked_product(stride, size);
  }
  type->blocks.allocate(1)[0] = {displacement, 1, &oldtype};
  type->measure();
  type->set_bounds(0, stride);
  newtype = publish(type);
}

void type_create_darray(int size, int rank, int ndims, CountArray array_of_gsizes,
                        const int* array_of_distribs, const int* array_of_dargs,
                        const int* array_of_psizes, int order, Datatype& oldtype,
                        MPI_Datatype& newtype, bool large) {
  require_array(ndims, order);
  const std::span<const int> grid(array_of_psizes, ndims);
  require_grid(size, rank, grid);
  const Ref<Datatype> type = start_type(MPI_COMBINER_DARRAY, large,
                                        {{ArgumentKind::integer, size},
                                         {ArgumentKind::integer, rank},
                                         {ArgumentKind::integer, ndims},
                                         {ArgumentKind::count, array_of_gsizes, ndims},
                                         {ArgumentKind::integer, array_of_distribs, ndims},
                                         {ArgumentKind::integer, array_of_dargs, ndims},
                                         {ArgumentKind::integer, array_of_psizes, ndims},
                                         {ArgumentKind::integer, order}},
                                        &oldtype);
  type->inner = &oldtype;
  for (int level = 0; level < ndims; ++level) {
    const int dimension = dimension_at(level, ndims, order);
    const Dealing dealing =
        checked_dealing(dimension, array_of_gsizes[dimension], array_of_distribs[dimension],
                        array_of_dargs[dimension], grid[dimension]);
    type->inner = dealt_row(type->inner, dealing, grid_coordinate(rank, dimension, grid));
  }
  type->blocks.allocate(1)[0] = {0, 1, type->inner.get()};
  type->measure();
  newtype = publish(type);
}

}  // namespace weft::calls
