// Error handlers: what happens when a call fails.
#pragma once

#include <mpi.h>

#include <string_view>

#include "mpi/base/bad_handle.hpp"
#include "mpi/base/handles.hpp"
#include "support/ref.hpp"

namespace weft {

/// However often a program gets a handler, it is given the same handle, and frees it once for each.
class ErrorHandler : public Counted {
 public:
  /// A user's function, whatever the kind of handle that it takes.
  using Function = void();

  explicit ErrorHandler(MPI_Errhandler predefined) : handle_(predefined) {}
  ErrorHandler(HandleKind serves, Function* function);
  ~ErrorHandler() override;

  static ErrorHandler& from(MPI_Errhandler handle, const char* argument = nullptr);
  /// MPI_ERRORS_ARE_FATAL, which windows start with.
  static ErrorHandler& are_fatal();
  /// What the predefined communicators start with, and what serves before and after them.
  static ErrorHandler& initial();

  /// Whether it may be set on an object of this kind.
  bool serves(HandleKind kind) const { return function_ == nullptr || kind == serves_; }

  bool ends_job() const { return function_ == nullptr && handle_ != MPI_ERRORS_RETURN; }
  bool aborts() const { return handle_ == MPI_ERRORS_ABORT; }
  /// With which such a handler ends processes.
  static int exit_status(int code);
  /// Ends the job with `line`, does nothing, or runs the user's function outside the gate.
  /// Returns the code as that function has left it.
  int invoke(void* target_handle, int code, std::string_view line) const;

  /// Any thread may free a handler at any time, so it is counted under the TablesLock.
  void retain() const;
  void release() const;

  /// The program takes or gives up one handle to it.
  MPI_Errhandler share();
  void unshare();

 private:
  HandleKind serves_{};
  Function* function_ = nullptr;
  MPI_Errhandler handle_ = MPI_ERRHANDLER_NULL;
  int shares_ = 0;
};

inline constinit HandleTable<ErrorHandler, MPI_Errhandler> error_handler_handles{
    HandleKind::error_handler};

inline MPI_Errhandler publish(const Ref<ErrorHandler>& handler) {
  return handler->share();
}

}  // namespace weft
