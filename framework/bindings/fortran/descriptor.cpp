// Reading the descriptors of two compilers. Arithmetic on their fields is unsigned, since those of
// an undefined pointer may hold anything.
#include "fortran/descriptor.hpp"

#include <algorithm>

namespace weft::fortran {
namespace {

struct IntelDescriptor {
  struct Dimension {
    std::ptrdiff_t length;
    std::ptrdiff_t stride;  ///< In bytes.
    std::ptrdiff_t lower;
  };

  char* base;
  std::ptrdiff_t element_size;
  std::ptrdiff_t offset;
  std::ptrdiff_t flags;
  std::ptrdiff_t rank;
  std::ptrdiff_t reserved;
  Dimension dimensions[highest_rank];
};

/// The last dimension of an array of assumed size has a length of -1, and counts as empty.
Shape::Dimension dimension(std::size_t length, std::size_t stride) {
  return {std::max<std::ptrdiff_t>(static_cast<std::ptrdiff_t>(length), 0),
          static_cast<std::ptrdiff_t>(stride)};
}

}  // namespace

bool Descriptor::is_contiguous() const {
  const Shape shape(*this);
  std::size_t expected = shape.element_size;
  for (const Shape::Dimension& each : shape.dimensions()) {
    if (each.length > 1 && static_cast<std::size_t>(each.stride) != expected) {
      return false;
    }
    expected *= each.length;
  }
  return true;
}

Shape::Shape(const Descriptor& array) : base(array.base) {
  if (array.version != 0) {
    const auto& intel = reinterpret_cast<const IntelDescriptor&>(array);
    element_size = intel.element_size;
    rank_ = std::clamp<std::ptrdiff_t>(intel.rank, 0, highest_rank);
    for (std::size_t at = 0; at < rank_; ++at) {
      dimensions_[at] = dimension(intel.dimensions[at].length, intel.dimensions[at].stride);
    }
    return;
  }
  element_size = array.element_size;
  rank_ = std::clamp<int>(array.rank, 0, highest_rank);
  for (std::size_t at = 0; at < rank_; ++at) {
    const Descriptor::Dimension& given = array.dimensions[at];
    // A component of an array of structures lies further apart than its size.
    const std::size_t step = std::max(array.span, element_size);
    dimensions_[at] =
        dimension(static_cast<std::size_t>(given.upper) - given.lower + 1, given.stride * step);
  }
}

std::ptrdiff_t Shape::elements() const {
  std::ptrdiff_t count = 1;
  for (const Dimension& each : dimensions()) {
    count *= each.length;
  }
  return count;
}

std::ptrdiff_t Shape::elements_within(MPI_Count reach) const {
  return std::min<std::ptrdiff_t>((reach - 1) / element_size + 1, elements());
}

std::ptrdiff_t Shape::place_of(std::ptrdiff_t element) const {
  std::ptrdiff_t place = 0;
  for (const Dimension& each : dimensions()) {
    place += element % each.length * each.stride;
    element /= each.length;
  }
  return place;
}

std::ptrdiff_t Shape::evenly_spaced() const {
  std::ptrdiff_t count = 1;
  for (const Dimension& each : dimensions()) {
    if (each.length > 1 && place_of(count) != count * place_of(1)) {
      break;
    }
    count *= each.length;
  }
  return count;
}

bool Shape::has_no_gap_within(MPI_Count reach) const {
  if (reach <= 0 || base == nullptr || element_size == 0 || elements() == 0) {
    return true;
  }
  const std::ptrdiff_t used = elements_within(reach);
  return used == 1 || (place_of(1) == element_size && used <= evenly_spaced());
}

}  // namespace weft::fortran
