// MPI_Session_init and MPI_Session_finalize.
#include <optional>

#include "calls/session.hpp"
#include "mpi/base/thread_level.hpp"
#include "mpi/diagnosis/receipts.hpp"
#include "mpi/environment/finishing.hpp"
#include "mpi/environment/lifecycle.hpp"
#include "mpi/info/info.hpp"
#include "mpi/point_to_point/send_buffer.hpp"
#include "mpi/session/session.hpp"
#include "p2p/message/settings.hpp"
#include "p2p/waiting/wait.hpp"

namespace weft {
namespace {

int thread_level_from(const Info* info) {
  const std::string* wanted = info != nullptr ? info->find("thread_level") : nullptr;
  if (wanted == nullptr) {
    return MPI_THREAD_MULTIPLE;
  }
  for (const ThreadLevel& level : thread_levels) {
    if (*wanted == level.name) {
      return level.value;
    }
  }
  fail(MPI_ERR_INFO_VALUE,
       "the hint 'thread_level' is '{}', which is none of the MPI_THREAD_ names", *wanted);
}

}  // namespace

void calls::session_init(const Info* info, ErrorHandler& errhandler, MPI_Session& handle) {
  if (!errhandler.serves(HandleKind::session)) {
    fail(MPI_ERR_ERRHANDLER, "argument 'errhandler' was not created for a session");
  }
  const Ref<Session> session = make_ref<Session>();
  session->error_handler = &errhandler;
  session->thread_level = thread_level_from(info);
  use_library(session->thread_level);
  handle = session->handle = session_handles.add(session.get());
  session->retain();
}

void calls::session_finalize(MPI_Session& handle) {
  note_finalizing();
  Session& session = Session::from(handle);
  std::optional<LastCall> last_call;
  if (is_last_user() && checking()) {
    last_call.emplace(LastCall::Of::session);
  }
  const auto finish = [&] { finish_session(session); };
  is_last_user() ? end_job_on_loss(finish) : finish();
  session_handles.remove(std::exchange(handle, MPI_SESSION_NULL));
  session.release();
  if (is_last_user()) {
    process_send_buffer().lapse();
  }
  leave_library();
  if (last_call) {
    check_unseen_messages();
  }
}

}  // namespace weft
