// Copying the elements of an array section, or describing them by a datatype.
#include "fortran/sections.hpp"

#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace weft::fortran {

struct Gathered::Copy {
  Shape array;
  bool written;
  std::vector<char> bytes;
};

void Gathered::gather(const Descriptor& array, MPI_Count reach, bool written) {
  const Shape shape(array);
  if (shape.has_no_gap_within(reach)) {
    return;
  }
  const std::ptrdiff_t size = shape.element_size;
  copy_.reset(new Copy{shape, written, std::vector<char>(shape.elements_within(reach) * size)});
  start_ = copy_->bytes.data();
  for (std::ptrdiff_t at = 0; at < std::ssize(copy_->bytes); at += size) {
    std::memcpy(&copy_->bytes[at], shape.base + shape.place_of(at / size), size);
  }
}

void Gathered::Scatter::operator()(Copy* copy) const {
  const std::unique_ptr<Copy> owner(copy);
  const std::ptrdiff_t size = copy->array.element_size;
  for (std::ptrdiff_t at = 0; copy->written && at < std::ssize(copy->bytes); at += size) {
    std::memcpy(copy->array.base + copy->array.place_of(at / size), &copy->bytes[at], size);
  }
}

void Section::fit(const Descriptor& array, MPI_Count reach) {
  if (const Shape shape(array); !shape.has_no_gap_within(reach)) {
    type_ = describe(shape, reach);
    owns_type_ = type_ != MPI_DATATYPE_NULL;
    refused_ = !owns_type_ || PMPI_Type_commit(&type_) != MPI_SUCCESS;
  }
}

MPI_Datatype Section::describe(const Shape& array, MPI_Count reach) {
  const std::ptrdiff_t size = array.element_size;
  MPI_Datatype made = MPI_DATATYPE_NULL;
  MPI_Count lower = 0;
  MPI_Count extent = 0;
  if (type_ == MPI_DATATYPE_NULL || PMPI_Type_get_extent_c(type_, &lower, &extent) != MPI_SUCCESS) {
    return made;
  }
  const bool items_lie_in_elements =
      lower == 0 && extent > 0 && size % extent == 0 && fortran::reach(1, type_) <= extent;
  if (!items_lie_in_elements || (reach != unknown_reach && reach > array.elements() * size)) {
    return made;
  }
  if (extent == size && array.elements_within(reach) <= array.evenly_spaced()) {
    PMPI_Type_create_resized_c(type_, 0, array.place_of(1), &made);
  } else if (count_ > 0 && reach != unknown_reach) {
    std::vector<MPI_Count> places(count_);
    for (MPI_Count item = 0; item < count_; ++item) {
      places[item] = array.place_of(item * extent / size) + item * extent % size;
    }
    PMPI_Type_create_hindexed_block_c(count_, 1, places.data(), type_, &made);
    count_ = 1;
  }
  return made;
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
