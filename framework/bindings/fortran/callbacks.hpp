// Fortran's procedures as C's callbacks. They take everything by reference, and end with a code.
#pragma once

#include "adapter/closure.hpp"
#include "fortran/arguments.hpp"

namespace weft::fortran {

template <class... Arguments>
void call(void* procedure, Arguments*... arguments) {
  reinterpret_cast<void (*)(Arguments * ...)>(procedure)(arguments...);
}

/// Passes copies of the values, and then room for the error code, which it returns.
template <class... Values>
int call_with(void* procedure, Values&&... values) {
  int code = MPI_SUCCESS;
  call(procedure, &values..., &code);
  return code;
}

using adapter::cast;

/// `Integer` is the type of an attribute, and of the extra state.
template <class Function, class Integer>
struct Callback;

template <class Handle, class Integer>
struct Callback<int(Handle, int, void*, void*, void*, int*), Integer> {
  static int adapt(void* procedure, Handle owner, int keyval, void* state, void* value, void* copy,
                   int* wanted) {
    // On a little-endian machine, these serve as default integers too.
    MPI_Aint original = attribute_out(keyval, value);
    MPI_Aint copied = 0;
    const int code = call_with(procedure, number_of(owner), keyval, cast<MPI_Aint>(state), original,
                               copied, *wanted);
    *static_cast<void**>(copy) = *wanted == 0         ? nullptr
                                 : copied == original ? value
                                                      : attribute_in(static_cast<Integer>(copied));
    return code;
  }
};

template <class Handle, class Integer>
struct Callback<int(Handle, int, void*, void*), Integer> {
  static int adapt(void* procedure, Handle owner, int keyval, void* value, void* state) {
    return call_with(procedure, number_of(owner), keyval, attribute_out(keyval, value),
                     cast<MPI_Aint>(state));
  }
};

template <class Handle, class Integer>
struct Callback<void(Handle*, int*, ...), Integer> {
  static void adapt(void* procedure, Handle* target, int* code) {
    int number = number_of(*target);
    call(procedure, &number, code);
  }
};

template <class Size, class Integer>
struct Callback<void(void*, void*, Size*, MPI_Datatype*), Integer> {
  static void adapt(void* procedure, void* from, void* to, Size* count, MPI_Datatype* type) {
    int number = number_of(*type);
    call(procedure, from, to, count, &number);
  }
};

/// A generalized request's state is the program's own variable, which its procedures may change.
template <class Integer>
struct Callback<MPI_Grequest_query_function, Integer> {
  static int adapt(void* procedure, void* state, MPI_Status* status) {
    return call_with(procedure, *static_cast<MPI_Aint*>(state), *status);
  }
};

template <class Integer>
struct Callback<MPI_Grequest_free_function, Integer> {
  static int adapt(void* procedure, void* state) {
    return call_with(procedure, *static_cast<MPI_Aint*>(state));
  }
};

template <class Integer>
struct Callback<MPI_Grequest_cancel_function, Integer> {
  static int adapt(void* procedure, void* state, int complete) {
    return call_with(procedure, *static_cast<MPI_Aint*>(state), complete);
  }
};

template <class Size, class Integer>
struct Callback<int(void*, MPI_Datatype, Size, void*, MPI_Offset, void*), Integer> {
  static int adapt(void* procedure, void* memory, MPI_Datatype type, Size count, void* file,
                   MPI_Offset position, void* state) {
    return call_with(procedure, *static_cast<char*>(memory), number_of(type), count,
                     *static_cast<char*>(file), position, cast<MPI_Aint>(state));
  }
};

template <class Integer>
struct Callback<MPI_Datarep_extent_function, Integer> {
  static int adapt(void* procedure, MPI_Datatype type, MPI_Aint* extent, void* state) {
    return call_with(procedure, number_of(type), *extent, cast<MPI_Aint>(state));
  }
};

template <class Function, bool short_integers = false>
Function* callback(void* procedure) {
  using Adapter = Callback<Function, std::conditional_t<short_integers, int, MPI_Aint>>;
  const bool absent = is_among(procedure, sentinel::conversion_fn_null);
  return reinterpret_cast<Function*>(
      adapter::Closure<Adapter::adapt>::entry_for(absent ? nullptr : procedure));
}

}  // namespace weft::fortran
