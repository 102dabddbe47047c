// For a call that must do the rest of its work when a step of it has needed a dead process.
#pragma once

#include <weft/services/peers.h>

#include <optional>
#include <weft/plugin.hpp>

namespace weft {

/// Whether the error tells of a death that the job outlives.
inline bool is_survivable(int error_class) {
  return error_class == WEFT_ERR_PROC_ABORTED && host->peers->job()->fault_tolerant != 0;
}

/// Why that rank has failed, or null.
inline const char* failure_of(const weft_communicator* communicator, int rank) {
  return host->peers->failure(host->communicators->peer(communicator, rank));
}

class Setbacks {
 public:
  /// Runs `step`. An error that `is_survivable` is kept, and any other is thrown.
  template <class Step>
  void attempt(Step step) {
    try {
      step();
    } catch (const Error& error) {
      if (!is_survivable(error.error_class())) {
        throw;
      }
      first_ = first_.value_or(error);
    }
  }

  /// Null if there was none.
  const Error* first() const { return first_ ? &*first_ : nullptr; }
  /// Throws that.
  void report() const {
    if (first_) [[unlikely]] {
      throw Error(*first_);
    }
  }

 private:
  std::optional<Error> first_;
};

}  // namespace weft
