// Errands: work that a hook or a completion leaves for a thread of the application. They run
// between turns of progress, so unlike a hook they may let go of the gate.
//
// A thread that waits for something else may hold a lock that a user's function needs. So an errand
// that names a thread is for that one, or for one that awaits such a function. Others take it only
// when it has been left for a second, since their wait may depend on it.
#pragma once

#include <weft/services/progress.h>

#include "system/waiting.hpp"

namespace weft {

/// While errands are left to other threads, no sleep lasts longer than this.
inline constexpr Nanoseconds errand_glance = 100 * millisecond;

/// Set while this thread waits for, or tests, an operation that calls a user's function.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local bool awaits_users_function = false;

class Errands {
 public:
  bool any() const { return first_ != nullptr; }
  void add(weft_errand& errand) noexcept;
  /// Whether `run` would do anything on this thread.
  bool any_for_this_thread();
  /// Returns whether it ran any. From within a hook it does nothing.
  bool run();

 private:
  weft_errand** find();

  /// Oldest first.
  weft_errand* first_ = nullptr;
  weft_errand** end_ = &first_;
};

inline constinit Errands errands;

}  // namespace weft
