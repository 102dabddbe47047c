// The calls that make, set, get, call and free error handlers.
#include "calls/error.hpp"
#include "calls/file.hpp"
#include "calls/session.hpp"
#include "mpi/base/codes.hpp"
#include "mpi/base/error_handler.hpp"
#include "mpi/base/locks.hpp"
#include "mpi/communicator/communicator.hpp"
#include "mpi/file/file.hpp"
#include "mpi/session/session.hpp"
#include "mpi/window/window.hpp"

namespace weft {
namespace {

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
