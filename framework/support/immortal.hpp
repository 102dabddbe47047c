// Storage for the library's global state.
#pragma once

namespace weft {

/// A global that is never destroyed. Programs call MPI from exit handlers and static destructors,
/// and may exit while another thread is inside MPI, so no state of ours may die at exit.
template <class T>
union Immortal {
  constexpr Immortal() : value_() {}
  explicit constexpr Immortal(T value) : value_(static_cast<T&&>(value)) {}
  Immortal(const Immortal&) = delete;
  Immortal& operator=(const Immortal&) = delete;
  ~Immortal() {}  // NOLINT(modernize-use-equals-default): the default would be deleted.

  T& operator*() { return value_; }
  T* operator->() { return &value_; }

 private:
  T value_;
};

}  // namespace weft
