// Choosing the handler for a call that failed.
#include "mpi/error/raise.hpp"

#include "mca/answers.hpp"
#include "mpi/base/codes.hpp"
#include "mpi/base/error_in_status.hpp"
#include "mpi/base/locks.hpp"
#include "mpi/base/mixed_libraries.hpp"
#include "mpi/communicator/abort.hpp"
#include "mpi/communicator/communicator.hpp"
#include "mpi/file/file.hpp"
#include "mpi/profile/notes.hpp"
#include "mpi/session/session.hpp"
#include "mpi/tool/events.hpp"
#include "mpi/window/window.hpp"
#include "runtime/launcher/launcher.hpp"
#include "runtime/progress/gate.hpp"
#include "support/spare_memory.hpp"

namespace weft {
namespace {

const ErrorTarget* target_at(ErrorSite site) {
  switch (site.kind) {
    case HandleKind::communicator:
      return communicator_handles.find(static_cast<MPI_Comm>(site.handle));
    case HandleKind::window:
      return window_handles.find(static_cast<MPI_Win>(site.handle));
    case HandleKind::session:
      return session_handles.find(static_cast<MPI_Session>(site.handle));
    case HandleKind::file: {
      const File* file = file_handles.find(static_cast<MPI_File>(site.handle));
      return file != nullptr ? file : &File::null_target();
    }
    default:
      return nullptr;
  }
}

/// The handler that a call which makes a communicator or a session was given, if it is valid.
ErrorHandler* handler_at(ErrorSite site) {
  try {
    return site.kind == HandleKind::error_handler
               ? &ErrorHandler::from(static_cast<MPI_Errhandler>(site.handle))
               : nullptr;
  } catch (const Error&) {
    return nullptr;
  }
}

/// The failure being raised may be that the parameters cannot be read.
ErrorHandler& initial_handler() {
  try {
    return ErrorHandler::initial();
  } catch (const Error&) {
    return ErrorHandler::are_fatal();
  }
}

/// A handler, and the handle that its function is given.
struct Recipient {
  Ref<ErrorHandler> handler;
  void* handle;
  bool is_communicator = false;
};

Recipient recipient_with_no_object() {
  const Communicator* self = communicator_handles.find(MPI_COMM_SELF);
  const Communicator* world = communicator_handles.find(MPI_COMM_WORLD);
  if (self == nullptr || world == nullptr) {
    return {&initial_handler(), MPI_COMM_NULL};
  }
  // Before MPI 4.0 such errors went to the world's handler, and many programs set only that.
  const Communicator* target = self->handler_was_set ? self : world;
  return {&target->handler(), target->handle_value(), true};
}

/// `target`, if there is one, outranks `site`.
Recipient recipient_of(ErrorSite site, const ErrorTarget* target) {
  const TablesLock lock;
  target = target != nullptr ? target : target_at(site);
  if (target != nullptr) {
    return {&target->handler(), target->handle_value(),
            dynamic_cast<const Communicator*>(target) != nullptr};
  }
  if (ErrorHandler* given = handler_at(site)) {
    return {given, given->serves(HandleKind::communicator) ? static_cast<void*>(MPI_COMM_NULL)
                                                           : MPI_SESSION_NULL};
  }
  return recipient_with_no_object();
}

/// A user's handler is given `cause` in place of `code`, unless that is null.
int raise_code(ErrorSite site, const ErrorTarget* target, int code, const std::string& reason,
               const Failure* cause = nullptr) {
  if (site.returns) {
    return code >= MPI_T_ERR_CANNOT_INIT && code <= MPI_T_ERR_PVAR_NO_ATOMIC ? code
                                                                             : MPI_T_ERR_INVALID;
  }
  refuse_mixed_libraries();
  const int error_class = class_of(code).value_or(MPI_ERR_OTHER);
  if (error_class == MPI_ERR_PROC_ABORTED) {
    // The program may now give up with a status of its own.
    launcher::note_lost_peer();
  }
  raise_event(Event::error_raised, {error_class, code});
  const Recipient recipient = recipient_of(site, target);
  if (recipient.is_communicator && recipient.handler->aborts()) {
    abort_members(static_cast<MPI_Comm>(recipient.handle), ErrorHandler::exit_status(code),
                  failure_line(code, reason));
  }
  const int given = cause != nullptr && !recipient.handler->ends_job()
                        ? make_error_code(cause->error_class, cause->reason)
                        : code;
  const int left = recipient.handler->invoke(recipient.handle, given, failure_line(code, reason));
  return left == given ? code : left;
}

int raise_failure(ErrorSite site, const ErrorTarget* target, int error_class,
                  const std::string& reason) {
  retire_reason();
  return raise_code(site, target, make_error_code(error_class, reason), reason);
}

}  // namespace

int raise_current_error(ErrorSite site) {
  if (profiling) [[unlikely]] {
    note_failure();
  }
  try {
    throw;
  } catch (const ErrorInStatus& error) {
    retire_reason();
    return raise_code(site, error.target(), MPI_ERR_IN_STATUS, error.what(), &error.cause);
  } catch (const TargetedError& error) {
    return raise_failure(site, error.target(), error.error_class(), error.what());
  } catch (const std::exception&) {
    const Error error = current_error();
    if (error.error_class() != MPI_ERR_NO_MEM) {
      return raise_failure(site, nullptr, error.error_class(), error.what());
    }
    release_spare_memory();
    const int code = raise_failure(site, nullptr, MPI_ERR_NO_MEM, error.what());
    set_memory_aside();
    return code;
  }
}

int raise_unsupported(const char* call, ErrorSite site) {
  if (site.returns) {
    return MPI_ERR_UNSUPPORTED_OPERATION;
  }
  const Inside inside(call);
  return raise_code(site, nullptr, MPI_ERR_UNSUPPORTED_OPERATION,
                    "Weft does not have this call yet; see 'weft_info --unsupported'");
}

}  // namespace weft
