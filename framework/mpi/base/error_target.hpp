// The objects on which errors are raised.
#pragma once

#include <string>
#include <weft/error.hpp>

#include "mpi/base/error_handler.hpp"
#include "p2p/message/owner.hpp"
#include "support/ref.hpp"

namespace weft {

/// The base of communicators, windows, files and sessions.
class ErrorTarget : public Owner {
 public:
  /// The handle that the program knows this object by, for a user's handler.
  virtual void* handle_value() const = 0;
  /// The session from which it descends, or null if it belongs to MPI_Init.
  virtual const Counted* origin() const = 0;

  ErrorHandler& handler() const {
    return error_handler ? *error_handler : ErrorHandler::are_fatal();
  }

  /// Null means MPI_ERRORS_ARE_FATAL.
  Ref<ErrorHandler> error_handler;
  bool handler_was_set = false;
};

/// An Error for the handler of a given object, and not that of the call's own argument.
class TargetedError : public Error {
 public:
  TargetedError(const ErrorTarget* target, int error_class, const std::string& reason)
      : Error(error_class, reason), target_(target) {}
  const ErrorTarget* target() const { return target_.get(); }

 private:
  Ref<const ErrorTarget> target_;
};

/// Fails a call whose handler depends on a request or a message. Null is the default target.
[[noreturn, gnu::cold, gnu::noinline]] inline void fail_on(const ErrorTarget* target,
                                                           int error_class,
                                                           const std::string& reason) {
  throw TargetedError(target, error_class, reason);
}

}  // namespace weft
