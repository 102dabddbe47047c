// The constructors that repeat a type or list blocks. Those of arrays are in arrays.cpp.
#include "calls/datatype.hpp"
#include "mpi/datatype/arithmetic.hpp"
#include "mpi/datatype/recipe.hpp"

namespace weft::calls {
namespace {

using Kind = ArgumentKind;

/// The block lengths of a list: an array, or one for all.
Count block_length(const RecipeArgument& lengths, Count index) {
  const Count length = lengths.values.null() ? lengths.value : lengths.values[index];
  if (length < 0) {
    fail(MPI_ERR_ARG, "array_of_blocklengths[{}] is {}; it must not be negative", index, length);
  }
  return length;
}

/// A displacement or a stride that is a count is in extents of the old type.
Count in_bytes(Count distance, Kind kind, const Datatype& old_type) {
  return kind == Kind::address ? distance : checked_product(distance, old_type.extent);
}

/// Gives a type that has its recipe one block, at displacement 0.
void measure_one_block(Datatype& type, Count length, const Datatype& old_type) {
  type.blocks.allocate(1)[0] = {0, length, &old_type};
  type.measure();
}

MPI_Datatype make_vector(int combiner, bool large, Count count, Count length,
                         const RecipeArgument& stride, Datatype& old_type) {
  const Ref<Datatype> type =
      start_type(combiner, large, {{Kind::count, count}, {Kind::count, length}, stride}, &old_type);
  type->loops.allocate(1)[0] = {count,
                                count > 1 ? in_bytes(stride.value, stride.kind, old_type) : 0};
  measure_one_block(*type, length, old_type);
  return publish(type);
}

MPI_Datatype make_indexed(int combiner, bool large, const RecipeArgument& lengths,
                          const RecipeArgument& displacements, Datatype& old_type) {
  const Count count = displacements.length;
  const Ref<Datatype> type =
      start_type(combiner, large, {{Kind::count, count}, lengths, displacements}, &old_type);
  const std::span<weft_dt_block> blocks = type->blocks.allocate(count);
  for (Count index = 0; index < count; ++index) {
    blocks[index] = {in_bytes(displacements.values[index], displacements.kind, old_type),
                     block_length(lengths, index), &old_type};
  }
  type->measure();
  return publish(type);
}

}  // namespace

void type_contiguous(Count count, Datatype& oldtype, MPI_Datatype& newtype, bool large) {
  const Ref<Datatype> type =
      start_type(MPI_COMBINER_CONTIGUOUS, large, {{Kind::count, count}}, &oldtype);
  measure_one_block(*type, count, oldtype);
  newtype = publish(type);
}

void type_vector(Count count, Count blocklength, Count stride, Datatype& oldtype,
                 MPI_Datatype& newtype, bool large) {
  newtype =
      make_vector(MPI_COMBINER_VECTOR, large, count, blocklength, {Kind::count, stride}, oldtype);
}

void type_create_hvector(Count count, Count blocklength, Count stride, Datatype& oldtype,
                         MPI_Datatype& newtype, bool large) {
  newtype = make_vector(MPI_COMBINER_HVECTOR, large, count, blocklength, {Kind::address, stride},
                        oldtype);
}

void type_indexed(Count count, CountArray array_of_blocklengths, CountArray array_of_displacements,
                  Datatype& oldtype, MPI_Datatype& newtype, bool large) {
  newtype = make_indexed(MPI_COMBINER_INDEXED, large, {Kind::count, array_of_blocklengths, count},
                         {Kind::count, array_of_displacements, count}, oldtype);
}

void type_create_hindexed(Count count, CountArray array_of_blocklengths,
                          CountArray array_of_displacements, Datatype& oldtype,
                          MPI_Datatype& newtype, bool large) {
  newtype = make_indexed(MPI_COMBINER_HINDEXED, large, {Kind::count, array_of_blocklengths, count},
                         {Kind::address, array_of_displacements, count}, oldtype);
}

void type_create_indexed_block(Count count, Count blocklength, CountArray array_of_displacements,
                               Datatype& oldtype, MPI_Datatype& newtype, bool large) {
  newtype = make_indexed(MPI_COMBINER_INDEXED_BLOCK, large, {Kind::count, blocklength},
                         {Kind::count, array_of_displacements, count}, oldtype);
}

void type_create_hindexed_block(Count count, Count blocklength, CountArray array_of_displacements,
                                Datatype& oldtype, MPI_Datatype& newtype, bool large) {
  newtype = make_indexed(MPI_COMBINER_HINDEXED_BLOCK, large, {Kind::count, blocklength},
                         {Kind::address, array_of_displacements, count}, oldtype);
}

void type_create_struct(Count count, CountArray array_of_blocklengths,
                        CountArray array_of_displacements, const MPI_Datatype* array_of_types,
                        MPI_Datatype& newtype, bool large) {
  const RecipeArgument lengths{Kind::count, array_of_blocklengths, count};
  const Ref<Datatype> type = start_type(
      MPI_COMBINER_STRUCT, large,
      {{Kind::count, count}, lengths, {Kind::address, array_of_displacements, count}}, nullptr);
  const std::span<Ref<Datatype>> members = type->recipe.types.allocate(count);
  const std::span<weft_dt_block> blocks = type->blocks.allocate(count);
  for (Count index = 0; index < count; ++index) {
    members[index] = &Datatype::from(array_of_types[index]);
    blocks[index] = {array_of_displacements[index], block_length(lengths, index),
                     members[index].get()};
  }
  type->measure();
  newtype = publish(type);
}

void type_create_resized(Datatype& oldtype, Count lb, Count extent, MPI_Datatype& newtype,
                         bool large) {
  const Ref<Datatype> type = start_type(MPI_COMBINER_RESIZED, large,
                                        {{Kind::address, lb}, {Kind::address, extent}}, &oldtype);
  measure_one_block(*type, 1, oldtype);
  type->set_bounds(lb, extent);
  newtype = publish(type);
}

void type_dup(Datatype& oldtype, MPI_Datatype& newtype) {
  const Ref<Datatype> type = start_type(MPI_COMBINER_DUP, false, {}, &oldtype);
  measure_one_block(*type, 1, oldtype);
  if (oldtype.committed() || oldtype.predefined != nullptr) {
    type->commit();
  }
  const MPI_Datatype handle = publish(type);
  try {
    const Publication original(&oldtype);
    oldtype.attributes.copy_to(original.handle(), type->attributes);
  } catch (const std::exception&) {
    const Publication copy(type);
    withdraw(*type);
    type->attributes.clear(handle);
    throw;
  }
  newtype = handle;
}

}  // namespace weft::calls
