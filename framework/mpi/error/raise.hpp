// The end of a call that failed: finding its error handler, and running it.
#pragma once

#include <mpi.h>

#include "mpi/base/handles.hpp"

namespace weft {

/// The argument whose handler serves a call. If there is none, or the handle is not valid, the
/// handler is MPI_COMM_SELF's while MPI runs, and otherwise the initial one.
struct ErrorSite {
  ErrorSite() = default;
  explicit ErrorSite(MPI_Comm given) : kind(HandleKind::communicator), handle(given) {}
  explicit ErrorSite(MPI_Win given) : kind(HandleKind::window), handle(given) {}
  explicit ErrorSite(MPI_File given) : kind(HandleKind::file), handle(given) {}
  explicit ErrorSite(MPI_Session given) : kind(HandleKind::session), handle(given) {}
  explicit ErrorSite(MPI_Errhandler given) : kind(HandleKind::error_handler), handle(given) {}
  template <class Handle>
  explicit ErrorSite(Handle** given) : ErrorSite(given != nullptr ? *given : nullptr) {}

  /// No handler runs: the error is only returned.
  static ErrorSite caller() {
    ErrorSite site;
    site.returns = true;
    return site;
  }

  HandleKind kind{};
  bool returns = false;
  void* handle = nullptr;
};

/// Runs the handler for the exception being handled, and gives the code that the call returns.
[[gnu::cold]] int raise_current_error(ErrorSite site);

/// The whole of a function that is not built yet.
[[gnu::cold]] int raise_unsupported(const char* call, ErrorSite site);

}  // namespace weft
