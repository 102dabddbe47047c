// Writing down the call that made a datatype, and giving it back.
#include "mpi/datatype/recipe.hpp"

#include <algorithm>
#include <array>

#include "calls/datatype.hpp"

namespace weft {

Ref<Datatype> start_type(int combiner, bool large, std::initializer_list<RecipeArgument> arguments,
                         Datatype* old_type) {
  // The sections are the integers, the addresses and the large counts.
  const auto section_of = [&](ArgumentKind kind) {
    if (kind == ArgumentKind::integer) {
      return 0;
    }
    return large ? 2 : static_cast<int>(kind == ArgumentKind::address);
  };
  std::array<Count, 3> lengths{};
  for (const RecipeArgument& argument : arguments) {
    lengths[section_of(argument.kind)] += argument.length;
  }

  Ref<Datatype> type = make_ref<Datatype>();
  Recipe& recipe = type->recipe;
  recipe.combiner = combiner;
  recipe.integers = lengths[0];
  recipe.addresses = lengths[1];
  recipe.large_counts = lengths[2];
  Count* numbers = recipe.numbers.allocate(lengths[0] + lengths[1] + lengths[2]).data();
  std::array<Count*, 3> next{numbers, numbers + lengths[0], numbers + lengths[0] + lengths[1]};
  for (const RecipeArgument& argument : arguments) {
    Count* place = std::exchange(next[section_of(argument.kind)],
                                 next[section_of(argument.kind)] + argument.length);
    for (Count index = 0; index < argument.length; ++index) {
      place[index] = argument.values.null() ? argument.value : argument.values[index];
    }
  }
  if (old_type != nullptr) {
    recipe.types.allocate(1)[0] = old_type;
  }
  return type;
}

namespace calls {
namespace {

void require_readable_recipe(const Datatype& type, bool large) {
  if (!large && type.recipe.large_counts != 0) {
    fail(MPI_ERR_TYPE, "{} was made by a _c constructor, so only the _c form of this call reads it",
         type.label());
  }
}

void require_recipe_room(const char* argument, Count room, Count needed) {
  if (room < needed) {
    fail(MPI_ERR_ARG, "{} is {}, but the datatype has {}; see MPI_Type_get_envelope", argument,
         room, needed);
  }
}

}  // namespace

void type_get_envelope(Datatype& datatype, Count& num_integers, Count& num_addresses,
                       Count& num_large_counts, Count& num_datatypes, int& combiner, bool large) {
  require_readable_recipe(datatype, large);
  const Recipe& recipe = datatype.recipe;
  num_integers = recipe.integers;
  num_addresses = recipe.addresses;
  num_large_counts = recipe.large_counts;
  num_datatypes = std::ssize(recipe.types.view());
  combiner = recipe.combiner;
}

void type_get_contents(Datatype& datatype, Count max_integers, Count max_addresses,
                       Count max_large_counts, Count max_datatypes, int* array_of_integers,
                       MPI_Aint* array_of_addresses, MPI_Count* array_of_large_counts,
                       MPI_Datatype* array_of_datatypes, bool large) {
  const Recipe& recipe = datatype.recipe;
  if (recipe.combiner == MPI_COMBINER_NAMED) {
    fail(MPI_ERR_TYPE, "{} is a named type, which has no contents", datatype.label());
  }
  require_readable_recipe(datatype, large);
  const std::span<const Ref<Datatype>> types = recipe.types.view();
  require_recipe_room("max_integers", max_integers, recipe.integers);
  require_recipe_room("max_addresses", max_addresses, recipe.addresses);
  require_recipe_room("max_large_counts", max_large_counts, recipe.large_counts);
  require_recipe_room("max_datatypes", max_datatypes, std::ssize(types));

  const Count* numbers = recipe.numbers.view().data();
  std::copy_n(numbers, recipe.integers, array_of_integers);
  std::copy_n(numbers + recipe.integers, recipe.addresses, array_of_addresses);
  std::copy_n(numbers + recipe.integers + recipe.addresses, recipe.large_counts,
              array_of_large_counts);
  for (const Ref<Datatype>& type : types) {
    *array_of_datatypes++ = publish(type);
  }
}

}  // namespace calls
}  // namespace weft
