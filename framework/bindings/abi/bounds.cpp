// Structures with the markers MPI_LB and MPI_UB, as structures without them that are then resized.
#include <vector>

#include "abi/special.hpp"

namespace weft::abi {

std::optional<int> create_struct_with_bounds(int count, const int* lengths, const MPI_Aint* places,
                                             const MPI_Datatype* types, MPI_Datatype* made) {
  const auto is_marker = [](MPI_Datatype type) { return type == MPI_LB || type == MPI_UB; };
  if (count < 0 || lengths == nullptr || places == nullptr || types == nullptr ||
      std::none_of(types, types + count, is_marker)) {
    return std::nullopt;
  }
  std::optional<MPI_Aint> lower;
  std::optional<MPI_Aint> upper;
  std::vector<int> kept_lengths;
  std::vector<MPI_Aint> kept_places;
  std::vector<MPI_Datatype> kept_types;
  for (int index = 0; index < count; ++index) {
    const MPI_Aint place = places[index];
    if (!is_marker(types[index])) {
      kept_lengths.push_back(lengths[index]);
      kept_places.push_back(place);
      kept_types.push_back(types[index]);
    } else if (lengths[index] > 0 && types[index] == MPI_LB) {
      lower = std::min(lower.value_or(place), place);
    } else if (lengths[index] > 0) {
      upper = std::max(upper.value_or(place), place);
    }
  }

  MPI_Datatype plain = MPI_DATATYPE_NULL;
  int code = PMPI_Type_create_struct(static_cast<int>(kept_types.size()), kept_lengths.data(),
                                     kept_places.data(), kept_types.data(), &plain);
  if (code == MPI_SUCCESS) {
    MPI_Aint first = 0;
    MPI_Aint extent = 0;
    PMPI_Type_get_extent(plain, &first, &extent);
    const MPI_Aint start = lower.value_or(first);
    code = PMPI_Type_create_resized(plain, start, upper.value_or(first + extent) - start, made);
    PMPI_Type_free(&plain);
  }
  return code;
}

}  // namespace weft::abi
