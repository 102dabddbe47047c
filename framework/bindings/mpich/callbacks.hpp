// Callbacks that were compiled for MPICH's ABI, as callbacks for ours.
#pragma once

#include "adapter/closure.hpp"
#include "mpich/arguments.hpp"

namespace weft::mpich {

/// MPICH's handles are all ints, so C++ cannot tell their callbacks apart. Our handles can: each
/// kind has its own range of predefined ones.
inline int any_handle_out(Handle handle) {
  const auto number = adapter::cast<long>(handle);
  return static_cast<int>(
      domain::Session::out(domain::Win::out(domain::Datatype::out(domain::Comm::out(number)))));
}

inline int code_in(int code) {
  return in<domain::Code>(code);
}

inline int copy_attribute(MPI_Comm_copy_attr_function* function, Handle owner, int keyval,
                          void* state, void* value, void* copy, int* wanted) {
  return code_in(function(any_handle_out(owner), keyval, state, value, copy, wanted));
}

inline int delete_attribute(MPI_Comm_delete_attr_function* function, Handle owner, int keyval,
                            void* value, void* state) {
  return code_in(function(any_handle_out(owner), keyval, value, state));
}

template <class Theirs>
void handle_error(void (*function)(Theirs*, int*, ...), Handle* target, int* code) {
  Theirs handle{};
  if constexpr (std::is_same_v<Theirs, MPI_File>) {
    handle = out<domain::File>(*target);
  } else {
    handle = any_handle_out(*target);
  }
  int their_code = out<domain::Code>(*code);
  function(&handle, &their_code);
  *code = code_in(their_code);
}

template <class Size>
void reduce(void (*function)(void*, void*, Size*, MPI_Datatype*), void* from, void* to, Size* count,
            Handle* type) {
  MPI_Datatype their_type = out<domain::Datatype>(*type);
  function(from, to, count, &their_type);
}

inline int query_request(MPI_Grequest_query_function* function, void* state, Status* status) {
  MPI_Status theirs{};
  FilledStatus::out(*status, theirs);
  const int code = function(state, &theirs);
  *status = FilledStatus::in(theirs);
  return code_in(code);
}

template <class... Arguments>
int call_plainly(int (*function)(Arguments...), Arguments... arguments) {
  return code_in(function(arguments...));
}

template <class Size>
int convert_data(int (*function)(void*, MPI_Datatype, Size, void*, MPI_Offset, void*), void* memory,
                 Handle type, Size count, void* file, MPI_Offset position, void* state) {
  return code_in(function(memory, out<domain::Datatype>(type), count, file, position, state));
}

inline int give_extent(MPI_Datarep_extent_function* function, Handle type, MPI_Aint* extent,
                       void* state) {
  return code_in(function(out<domain::Datatype>(type), extent, state));
}

inline void note_event(MPI_T_event_cb_function* function, MPI_T_event_instance event,
                       MPI_T_event_registration registration, int safety, void* data) {
  function(event, registration, out<domain::TCbSafety>(safety), data);
}

inline void note_dropped(MPI_T_event_dropped_cb_function* function, MPI_Count count,
                         MPI_T_event_registration registration, int source, int safety,
                         void* data) {
  function(count, registration, source, out<domain::TCbSafety>(safety), data);
}

inline void note_freed(MPI_T_event_free_cb_function* function,
                       MPI_T_event_registration registration, int safety, void* data) {
  function(registration, out<domain::TCbSafety>(safety), data);
}

/// Uses whichever of the functions above takes this kind of callback.
template <auto adapt, auto... others, class Function>
void* callback_by(Function* function) {
  if constexpr (requires { adapter::Closure<adapt>::entry_for(function); }) {
    return adapter::Closure<adapt>::entry_for(function);
  } else {
    return callback_by<others...>(function);
  }
}

template <class Function>
void* callback(Function* function) {
  return callback_by<copy_attribute, delete_attribute, handle_error<int>, handle_error<MPI_File>,
                     reduce<int>, reduce<MPI_Count>, query_request, call_plainly<void*>,
                     call_plainly<void*, int>, convert_data<int>, convert_data<MPI_Count>,
                     give_extent, note_event, note_dropped, note_freed>(function);
}

}  // namespace weft::mpich
