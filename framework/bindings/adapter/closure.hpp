// Callbacks that carry the program's function with them. Error handlers and reductions get no state
// from MPI, so each such function needs an entry point of its own, which libffi makes.
#pragma once

#include <ffi.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <type_traits>
#include <utility>

namespace weft::adapter {

template <auto adapt>
class Closure;

/// `adapt` takes the program's function, and then the arguments that MPI passes.
template <class Result, class Function, class... Arguments,
          Result (*adapt)(Function*, Arguments...)>
class Closure<adapt> {
 public:
  /// One entry point is made for each function, and kept for good. Null stays null.
  static void* entry_for(Function* function) {
    static auto* const closures = new Closure;
    return function != nullptr ? closures->find(function) : nullptr;
  }

 private:
  template <class T>
  static ffi_type* type_of() {
    if constexpr (std::is_void_v<T>) {
      return &ffi_type_void;
    } else {
      return std::is_pointer_v<T> ? &ffi_type_pointer
             : sizeof(T) == 4     ? &ffi_type_sint32
                                  : &ffi_type_sint64;
    }
  }

  static void run(ffi_cif* /*signature*/, void* result, void** arguments, void* function) {
    const auto call = [&]<std::size_t... index>(std::index_sequence<index...>) {
      return adapt(reinterpret_cast<Function*>(function),
                   *static_cast<Arguments*>(arguments[index])...);
    };
    if constexpr (std::is_void_v<Result>) {
      call(std::index_sequence_for<Arguments...>());
    } else {
      *static_cast<ffi_sarg*>(result) = call(std::index_sequence_for<Arguments...>());
    }
  }

  Closure() {
    ffi_prep_cif(&signature_, FFI_DEFAULT_ABI, types_.size(), type_of<Result>(), types_.data());
  }

  void* find(Function* function) {
    const std::lock_guard lock(mutex_);
    void*& entry = entries_[function];
    if (entry == nullptr) {
      auto* closure = static_cast<ffi_closure*>(ffi_closure_alloc(sizeof(ffi_closure), &entry));
      if (closure == nullptr ||
          ffi_prep_closure_loc(closure, &signature_, run, reinterpret_cast<void*>(function),
                               entry) != FFI_OK) {
        std::fputs("weft: the system gives no executable memory for a callback\n", stderr);
        std::abort();
      }
    }
    return entry;
  }

  std::array<ffi_type*, sizeof...(Arguments)> types_{type_of<Arguments>()...};
  ffi_cif signature_{};
  std::mutex mutex_;
  std::map<Function*, void*> entries_;
};

}  // namespace weft::adapter
