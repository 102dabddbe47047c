// The buffers of mpi_f08, which may be array sections with strides. One that the call ignores may
// also be an array that is not allocated, or a pointer that is undefined.
#pragma once

#include <memory>

#include "fortran/arguments.hpp"
#include "fortran/descriptor.hpp"
#include "fortran/reach.hpp"

namespace weft::fortran {

/// A call that ignores its buffer may refuse a null pointer all the same.
inline void* start_of(const Descriptor& array, MPI_Count reach) {
  static char unused = 0;
  return array.base == nullptr && reach == 0 ? &unused : buffer_in(array.base);
}

// Below, the reach into a plain array need not be worked out, and is given as 0.

/// For a call that is done with its buffer when it returns: a contiguous copy of what it reaches,
/// if one is needed.
class Gathered {
 public:
  Gathered(const Descriptor& array, MPI_Count reach, bool written)
      : start_(start_of(array, reach)) {
    if (reach > 0) [[unlikely]] {
      gather(array, reach, written);
    }
  }
  operator void*() const { return start_; }

 private:
  struct Copy;
  struct Scatter {
    void operator()(Copy* copy) const;
  };

  void gather(const Descriptor& array, MPI_Count reach, bool written);

  void* start_;
  std::unique_ptr<Copy, Scatter> copy_;
};

/// For a call that keeps its buffer: a datatype that picks the section's items in place. `type` is
/// given if no other buffer shares it, and `count` if it is that of all the buffer's items. Without
/// the first, any section with gaps is refused; without the second, any with uneven gaps.
class Section {
 public:
  Section(const Descriptor& array, MPI_Count reach, MPI_Datatype type = MPI_DATATYPE_NULL,
          MPI_Count count = 0)
      : base_(start_of(array, reach)), count_(count), type_(type) {
    if (reach > 0) [[unlikely]] {
      fit(array, reach);
    }
  }
  Section(const Section&) = delete;
  ~Section() {
    if (owns_type_) {
      PMPI_Type_free(&type_);
    }
  }

  bool refused() const { return refused_; }
  void* base() const { return base_; }
  MPI_Count count() const { return count_; }
  MPI_Datatype type() const { return type_; }

 private:
  void fit(const Descriptor& array, MPI_Count reach);
  MPI_Datatype describe(const Shape& array, MPI_Count reach);

  void* base_;
  MPI_Count count_;
  MPI_Datatype type_;
  bool owns_type_ = false;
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
