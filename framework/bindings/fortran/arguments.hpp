// Fortran's arguments as C's. A status has the same layout in both. A class here is a temporary,
// which writes its result back when it dies.
#pragma once

#include <mpi.h>

#include <cstddef>

#include "adapter/array.hpp"
#include "adapter/cast.hpp"
#include "adapter/lengths.hpp"
#include "fortran/handles.hpp"
#include "fortran/sentinels.hpp"

namespace weft::fortran {

/// In mpi_f08 the error code is optional.
inline void give(int* ierror, int code) {
  if (ierror != nullptr) {
    *ierror = code;
  }
}

inline void* as_pointer(MPI_Aint value) {
  return adapter::cast<void*>(value);
}

template <class Handle>
struct Handles {
  static Handle in(int number) { return handle_of<Handle>(number); }
  static void out(Handle handle, int& number) { number = number_of(handle); }
};

template <class Handle, bool changed>
adapter::ConvertedArray<Handles<Handle>, std::conditional_t<changed, int, const int>> handles(
    int* numbers, std::int64_t length) {
  return {numbers, length};
}

template <class Handle>
class HandleInout {
 public:
  explicit HandleInout(int* number) : number_(*number), before_(handle_of<Handle>(*number)) {}
  HandleInout(const HandleInout&) = delete;
  /// MPI_Type_commit and MPI_Start may be given a constant, which must not be written to.
  ~HandleInout() {
    if (handle_ != before_) {
      number_ = number_of(handle_);
    }
  }
  operator Handle*() { return &handle_; }

 private:
  int& number_;
  Handle before_;
  Handle handle_ = before_;
};

/// Fortran counts requests from 1.
class Index {
 public:
  explicit Index(int* index) : indices_(index), count_(&one_) { *index = MPI_UNDEFINED; }
  Index(int* indices, int* count) : indices_(indices), count_(count) { *count = 0; }
  Index(const Index&) = delete;
  ~Index() {
    for (int at = 0; at < *count_; ++at) {
      indices_[at] += indices_[at] != MPI_UNDEFINED ? 1 : 0;
    }
  }
  operator int*() const { return indices_; }

 private:
  int one_ = 1;
  int* indices_;
  const int* count_;
};

/// The length of a string, which in C counts its closing null.
class Room {
 public:
  explicit Room(int* length) : length_(*length), with_null_(*length > 0 ? *length + 1 : *length) {}
  Room(const Room&) = delete;
  ~Room() { length_ = with_null_ > 0 ? with_null_ - 1 : with_null_; }
  operator int*() { return &with_null_; }

 private:
  int& length_;
  int with_null_;
};

/// Takes the address of a detached buffer, for which mpif.h has no room.
struct Discarded {
  operator void*() { return &address; }
  void* address = nullptr;
};

int keyval_in(int keyval);

/// C sees an attribute that Fortran has set as the address of the integer.
void* attribute_in(MPI_Aint value);
MPI_Aint attribute_out(int keyval, void* value);

template <class Integer>
class AttributeOut {
 public:
  AttributeOut(Integer* result, int keyval, int* found)
      : result_(*result), keyval_(keyval), found_(*found = 0) {}
  AttributeOut(const AttributeOut&) = delete;
  ~AttributeOut() {
    if (found_ != 0) {
      result_ = static_cast<Integer>(attribute_out(keyval_, value_));
    }
  }
  operator void*() { return &value_; }

 private:
  Integer& result_;
  int keyval_;
  const int& found_;
  void* value_ = nullptr;
};

}  // namespace weft::fortran
