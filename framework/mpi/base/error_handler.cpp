// The predefined error handlers, running a handler, and counting the handles to one.
#include "mpi/base/error_handler.hpp"

#include <array>

#include "mca/report.hpp"
#include "mca/settings.hpp"
#include "mpi/base/codes.hpp"
#include "mpi/base/locks.hpp"
#include "runtime/launcher/fatal.hpp"
#include "runtime/progress/gate.hpp"

namespace weft {
namespace {

/// The predefined handlers need no start and have no end, since errors can come at any time.
void predefine_handlers() {
  if (error_handler_handles.find(MPI_ERRORS_RETURN) == nullptr) {
    for (MPI_Errhandler handle : {MPI_ERRORS_ARE_FATAL, MPI_ERRORS_ABORT, MPI_ERRORS_RETURN}) {
      auto* handler = new ErrorHandler(handle);
      handler->retain();
      error_handler_handles.predefine(handle, handler);
    }
  }
}

}  // namespace

/// A shell gives the statuses from 126 up meanings of its own.
int ErrorHandler::exit_status(int code) {
  const int error_class = class_of(code).value_or(MPI_ERR_OTHER);
  return error_class > MPI_SUCCESS && error_class < 126 ? error_class : MPI_ERR_OTHER;
}

ErrorHandler::ErrorHandler(HandleKind serves, Function* function)
    : serves_(serves), function_(function), handle_(error_handler_handles.add(this)) {}

ErrorHandler::~ErrorHandler() {
  error_handler_handles.remove(handle_);
}

ErrorHandler& ErrorHandler::from(MPI_Errhandler handle, const char* argument) {
  const TablesLock lock;
  predefine_handlers();
  ErrorHandler* handler = error_handler_handles.find(handle);
  if (handler == nullptr || (handler->function_ != nullptr && handler->shares_ == 0)) {
    bad_handle(HandleKind::error_handler, handle, argument);
  }
  return *handler;
}

ErrorHandler& ErrorHandler::are_fatal() {
  return from(MPI_ERRORS_ARE_FATAL);
}

ErrorHandler& ErrorHandler::initial() {
  // The parameter's choices are in the order of these handles.
  const std::array handles{MPI_ERRORS_ARE_FATAL, MPI_ERRORS_ABORT, MPI_ERRORS_RETURN};
  return from(handles.at(integer_setting("mpi_initial_errhandler")));
}

int ErrorHandler::invoke(void* target_handle, int code, std::string_view line) const {
  if (ends_job()) {
    fatal(exit_status(code), line);
  }
  if (function_ != nullptr) {
    // The function may replace or free its own handler, so `this` is not used once it runs.
    // Every kind of handle is a pointer.
    const auto function = reinterpret_cast<void (*)(void**, int*, ...)>(function_);
    const Outside outside(Pause::users_function);
    const AnytimeLock::Pause pause;
    function(&target_handle, &code);
  }
  return code;
}

void ErrorHandler::retain() const {
  const TablesLock lock;
  Counted::retain();
}

void ErrorHandler::release() const {
  const TablesLock lock;
  Counted::release();
}

MPI_Errhandler ErrorHandler::share() {
  const TablesLock lock;
  if (function_ != nullptr) {
    ++shares_;
    retain();
  }
  return handle_;
}

void ErrorHandler::unshare() {
  const TablesLock lock;
  if (function_ != nullptr) {
    --shares_;
    release();
  }
}

}  // namespace weft
