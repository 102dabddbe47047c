// Finding the elements of an array section, to copy them or to describe them.
#include "fortran/sections.hpp"

#include <cstring>
#include <map>
#include <mutex>
#include <span>
#include <string>

namespace weft::fortran {
namespace {

std::ptrdiff_t length_of(const Descriptor::Dimension& dimension) {
  return std::max<std::ptrdiff_t>(dimension.upper - dimension.lower + 1, 0);
}

}  // namespace

/// The last dimension of an array of assumed size has no length, so that counts as empty.
std::ptrdiff_t Descriptor::elements() const {
  std::ptrdiff_t count = 1;
  for (const Dimension& dimension : std::span(dimensions, rank)) {
    count *= length_of(dimension);
  }
  return count;
}

std::ptrdiff_t Descriptor::place_of(std::ptrdiff_t element) const {
  std::ptrdiff_t steps = 0;
  for (const Dimension& dimension : std::span(dimensions, rank)) {
    steps += element % length_of(dimension) * dimension.stride;
    element /= length_of(dimension);
  }
  // A component of an array of structures lies further apart than its size.
  return steps * std::max(span, element_size);
}

bool Descriptor::is_contiguous() const {
  if (rank == 0 || elements() <= 1) {
    return true;
  }
  std::ptrdiff_t expected = 1;
  for (const Dimension& dimension : std::span(dimensions, rank)) {
    if (length_of(dimension) > 1 && dimension.stride != expected) {
      return false;
    }
    expected *= length_of(dimension);
  }
  return span <= element_size;
}

Gathered::Gathered(const Descriptor& array, bool written) : array_(array), written_(written) {
  if (!array.is_contiguous()) {
    copy_.resize(array.elements() * array.element_size);
    for (std::ptrdiff_t at = 0; at < std::ssize(copy_); at += array.element_size) {
      std::memcpy(&copy_[at], array.base + array.place_of(at / array.element_size),
                  array.element_size);
    }
  }
}

Gathered::~Gathered() {
  for (std::ptrdiff_t at = 0; written_ && at < std::ssize(copy_); at += array_.element_size) {
    std::memcpy(array_.base + array_.place_of(at / array_.element_size), &copy_[at],
                array_.element_size);
  }
}

Section::Section(const Descriptor& array, MPI_Count count, MPI_Datatype type)
    : base_(buffer_in(array.base)), count_(count), type_(type) {
  if (array.is_contiguous()) {
    return;
  }
  MPI_Count lower = 0;
  MPI_Count extent = 0;
  refused_ = type == MPI_DATATYPE_NULL ||
             PMPI_Type_get_extent_c(type, &lower, &extent) != MPI_SUCCESS || lower != 0 ||
             extent <= 0 || array.element_size % extent != 0 || count < 0 ||
             count > array.elements() * (array.element_size / extent);
  if (refused_) {
    return;
  }
  std::vector<MPI_Count> places(count);
  for (MPI_Count item = 0; item < count; ++item) {
    places[item] =
        array.place_of(item * extent / array.element_size) + item * extent % array.element_size;
  }
  PMPI_Type_create_hindexed_block_c(count, 1, places.data(), type, &own_type_);
  PMPI_Type_commit(&own_type_);
}

Section::~Section() {
  if (own_type_ != MPI_DATATYPE_NULL) {
    PMPI_Type_free(&own_type_);
  }
}

int section_error(const char* call) {
  static std::mutex mutex;
  static std::map<std::string, int> codes;
  const std::lock_guard lock(mutex);
  const auto [entry, is_new] = codes.emplace(call, MPI_ERR_BUFFER);
  if (is_new) {
    const std::string text = entry->first +
                             " keeps its buffer, and cannot take this array section with strides; "
                             "pass a contiguous array";
    PMPI_Add_error_code(MPI_ERR_BUFFER, &entry->second);
    PMPI_Add_error_string(entry->second, text.c_str());
  }
  return entry->second;
}

}  // namespace weft::fortran
