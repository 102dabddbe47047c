// Error handlers, and the calls that make, set, get, call and free them.
#include "mpi/error/error_handler.hpp"

#include <array>

#include "calls/error.hpp"
#include "calls/file.hpp"
#include "calls/session.hpp"
#include "mca/report.hpp"
#include "mca/settings.hpp"
#include "mpi/communicator/communicator.hpp"
#include "mpi/error/codes.hpp"
#include "mpi/file/file.hpp"
#include "mpi/object/locks.hpp"
#include "mpi/session/session.hpp"
#include "mpi/window/window.hpp"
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

/// A shell gives the statuses from 126 up meanings of its own.
int exit_status(int code) {
  const int error_class = class_of(code).value_or(MPI_ERR_OTHER);
  return error_class > MPI_SUCCESS && error_class < 126 ? error_class : MPI_ERR_OTHER;
}

template <class UserFunction>
MPI_Errhandler create_handler(HandleKind serves, UserFunction* function) {
  if (function == nullptr) {
    fail(MPI_ERR_ARG, "the handler's function is a null pointer");
  }
  const TablesLock lock;
  return publish(
      make_ref<ErrorHandler>(serves, reinterpret_cast<ErrorHandler::Function*>(function)));
}

void set_handler(ErrorTarget& target, HandleKind kind, ErrorHandler& handler) {
  if (!handler.serves(kind)) {
    fail(MPI_ERR_ERRHANDLER, "argument 'errhandler' was not created for a {}", kind_name(kind));
  }
  const TablesLock lock;
  target.error_handler = &handler;
  target.handler_was_set = true;
}

ErrorTarget& file_or_null(MPI_File handle) {
  return handle == MPI_FILE_NULL ? File::null_target() : File::from(handle);
}

void call_handler(const ErrorTarget& target, int code) {
  const std::string text = class_of(code) ? error_text(code) : "";
  const std::string reason =
      fmt::format("the program raised error {}{}{}", code, text.empty() ? "" : ": ", text);
  target.handler().invoke(target.handle_value(), code, failure_line(code, reason));
}

}  // namespace

ErrorHandler::ErrorHandler(HandleKind serves, Function* function)
    : serves_(serves), function_(function), handle_(error_handler_handles.add(this)) {}

ErrorHandler::~ErrorHandler() {
  error_handler_handles.remove(handle_);
}

ErrorHandler& ErrorHandler::from(MPI_Errhandler handle) {
  const TablesLock lock;
  predefine_handlers();
  ErrorHandler* handler = error_handler_handles.find(handle);
  if (handler == nullptr || (handler->function_ != nullptr && handler->shares_ == 0)) {
    bad_handle(HandleKind::error_handler, handle);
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
    const Outside outside;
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

void calls::comm_create_errhandler(MPI_Comm_errhandler_function* function,
                                   MPI_Errhandler& errhandler) {
  errhandler = create_handler(HandleKind::communicator, function);
}

void calls::win_create_errhandler(MPI_Win_errhandler_function* function,
                                  MPI_Errhandler& errhandler) {
  errhandler = create_handler(HandleKind::window, function);
}

void calls::comm_set_errhandler(Communicator& comm, ErrorHandler& errhandler) {
  set_handler(comm, HandleKind::communicator, errhandler);
}

void calls::win_set_errhandler(Window& win, ErrorHandler& errhandler) {
  set_handler(win, HandleKind::window, errhandler);
}

void calls::comm_get_errhandler(Communicator& comm, MPI_Errhandler& errhandler) {
  errhandler = comm.handler().share();
}

void calls::win_get_errhandler(Window& win, MPI_Errhandler& errhandler) {
  errhandler = win.handler().share();
}

void calls::comm_call_errhandler(Communicator& comm, int errorcode) {
  call_handler(comm, errorcode);
}

void calls::win_call_errhandler(Window& win, int errorcode) {
  call_handler(win, errorcode);
}

void calls::file_create_errhandler(MPI_File_errhandler_function* function,
                                   MPI_Errhandler& errhandler) {
  errhandler = create_handler(HandleKind::file, function);
}

void calls::file_set_errhandler(MPI_File file, ErrorHandler& errhandler) {
  set_handler(file_or_null(file), HandleKind::file, errhandler);
}

void calls::file_get_errhandler(MPI_File file, MPI_Errhandler& errhandler) {
  errhandler = file_or_null(file).handler().share();
}

void calls::file_call_errhandler(MPI_File fh, int errorcode) {
  call_handler(file_or_null(fh), errorcode);
}

void calls::session_create_errhandler(MPI_Session_errhandler_function* function,
                                      MPI_Errhandler& errhandler) {
  errhandler = create_handler(HandleKind::session, function);
}

void calls::session_set_errhandler(Session& session, ErrorHandler& errhandler) {
  set_handler(session, HandleKind::session, errhandler);
}

void calls::session_get_errhandler(Session& session, MPI_Errhandler& errhandler) {
  errhandler = session.handler().share();
}

void calls::session_call_errhandler(Session& session, int errorcode) {
  call_handler(session, errorcode);
}

void calls::errhandler_free(MPI_Errhandler& errhandler) {
  ErrorHandler::from(errhandler).unshare();
  errhandler = MPI_ERRHANDLER_NULL;
}

}  // namespace weft
