// What the parts of the tool interface share: its use count, indices, handles and output.
#pragma once

#include <mpi.h>

#include <list>
#include <string>
#include <vector>
#include <weft/error.hpp>

#include "mpi/base/text.hpp"

namespace weft::tool {

/// Counts the calls of MPI_T_init_thread that have had no MPI_T_finalize.
class Uses {
 public:
  void begin() { ++count_; }
  void end() { --count_; }
  bool any() const { return count_ != 0; }

 private:
  int count_ = 0;
};
inline constinit Uses uses;

inline void require_started() {
  if (!uses.any()) {
    fail(MPI_T_ERR_NOT_INITIALIZED, "call MPI_T_init_thread first");
  }
}

/// Most results are optional.
template <class T, class Value>
void give(T* result, Value value) {
  if (result != nullptr) {
    *result = static_cast<T>(value);
  }
}

template <class T>
T& required(T* pointer) {
  require_started();
  if (pointer == nullptr) {
    fail(MPI_T_ERR_INVALID, "a required argument is a null pointer");
  }
  return *pointer;
}

/// The tool interface's rule for strings: with no room, only the length is told.
inline void give_text(std::string_view text, char* room, int* length) {
  if (length != nullptr) {
    *length = (room == nullptr || *length <= 0 ? static_cast<int>(text.size())
                                               : copy_text(text, room, *length)) +
              1;
  }
}

template <class List>
auto& at_index(List& list, int index) {
  require_started();
  if (index < 0 || index >= std::ssize(list)) {
    fail(MPI_T_ERR_INVALID_INDEX, "no such index");
  }
  return list[index];
}

template <class List, class Matches>
int index_where(const List& list, Matches matches) {
  for (int index = 0; index < std::ssize(list); ++index) {
    if (matches(list[index])) {
      return index;
    }
  }
  fail(MPI_T_ERR_INVALID_NAME, "no such name");
}

/// Objects whose handles are their addresses. A handle is looked up before it is used.
template <class T, class Handle, int bad_handle_class = MPI_T_ERR_INVALID_HANDLE>
class Pool {
 public:
  Handle add(T object) {
    return reinterpret_cast<Handle>(&objects_.emplace_back(std::move(object)));
  }
  T& at(Handle handle) { return *find(handle); }
  void remove(Handle handle) { objects_.erase(find(handle)); }
  /// Works after MPI_T_finalize too.
  void discard(const T& object) {
    objects_.remove_if([&](const T& each) { return &each == &object; });
  }
  std::list<T>& all() { return objects_; }

 private:
  typename std::list<T>::iterator find(Handle handle) {
    require_started();
    for (auto object = objects_.begin(); object != objects_.end(); ++object) {
      if (reinterpret_cast<Handle>(&*object) == handle) {
        return object;
      }
    }
    fail(bad_handle_class, "no such handle");
  }

  std::list<T> objects_;
};

/// The name of the category of each item, by the item's index.
std::vector<std::string> categories_of_control_variables();
std::vector<std::string> categories_of_performance_variables();
std::vector<std::string> categories_of_events();

/// Names for the values from 0 up. Equal arguments give the same handle.
MPI_T_enum enumeration(const std::string& name, const std::vector<std::string>& items);

}  // namespace weft::tool
