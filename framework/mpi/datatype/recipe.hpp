// Starting a derived datatype, and writing down the call that made it.
#pragma once

#include "mpi/base/arrays.hpp"
#include "mpi/datatype/datatype.hpp"

namespace weft {

/// Where an argument goes in a recipe. The `_c` form of a constructor makes large counts of both
/// its counts and its addresses.
enum class ArgumentKind { integer, count, address };

/// One argument of a constructor: a number, or an array of them.
struct RecipeArgument {
  RecipeArgument(ArgumentKind argument_kind, Count number) : kind(argument_kind), value(number) {}
  RecipeArgument(ArgumentKind argument_kind, CountArray numbers, Count count)
      : kind(argument_kind), length(count), values(numbers) {}

  ArgumentKind kind;
  Count length = 1;
  Count value = 0;
  CountArray values;
};

/// A type with a recipe and nothing else yet. `old_type` is null for a struct.
Ref<Datatype> start_type(int combiner, bool large, std::initializer_list<RecipeArgument> arguments,
                         Datatype* old_type);

}  // namespace weft
