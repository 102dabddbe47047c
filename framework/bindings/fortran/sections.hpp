// The buffers of mpi_f08, which may be array sections with strides.
#pragma once

#include <vector>

#include "fortran/arguments.hpp"

namespace weft::fortran {

/// How gfortran passes an argument of assumed rank.
struct Descriptor {
  struct Dimension {
    std::ptrdiff_t stride;
    std::ptrdiff_t lower;
    std::ptrdiff_t upper;
  };

  std::ptrdiff_t elements() const;
  /// The bytes from `base` to an element, counted in array element order.
  std::ptrdiff_t place_of(std::ptrdiff_t element) const;
  bool is_contiguous() const;

  char* base;
  std::ptrdiff_t offset;
  std::ptrdiff_t element_size;
  int version;
  signed char rank;
  signed char type;
  short attribute;
  std::ptrdiff_t span;
  Dimension dimensions[15];  ///< Only the first `rank` are there.
};

/// For a call that is done with its buffer when it returns: a contiguous copy, if one is needed.
class Gathered {
 public:
  Gathered(const Descriptor& array, bool written);
  Gathered(const Gathered&) = delete;
  ~Gathered();
  operator void*() { return copy_.empty() ? buffer_in(array_.base) : copy_.data(); }

 private:
  const Descriptor& array_;
  bool written_;
  std::vector<char> copy_;
};

/// For a call that keeps its buffer: a datatype that picks the section's items in place. Without
/// the items' count and type, a section with strides is refused.
class Section {
 public:
  explicit Section(const Descriptor& array, MPI_Count count = 0,
                   MPI_Datatype type = MPI_DATATYPE_NULL);
  Section(const Section&) = delete;
  ~Section();

  bool refused() const { return refused_; }
  void* base() const { return base_; }
  MPI_Count count() const { return own_type_ != MPI_DATATYPE_NULL ? 1 : count_; }
  MPI_Datatype type() const { return own_type_ != MPI_DATATYPE_NULL ? own_type_ : type_; }

 private:
  void* base_;
  MPI_Count count_;
  MPI_Datatype type_;
  MPI_Datatype own_type_ = MPI_DATATYPE_NULL;
  bool refused_ = false;
};

/// A code of the class MPI_ERR_BUFFER, whose text names the call.
int section_error(const char* call);

template <class Handle>
int refuse_section(const char* call, int (*call_handler)(Handle, int), Handle site) {
  const int code = section_error(call);
  call_handler(site, code);
  return code;
}

}  // namespace weft::fortran
