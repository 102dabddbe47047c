// What MPI_Finalize and MPI_Session_finalize wait for, and in which order.
#include "mpi/environment/finishing.hpp"

#include "mpi/agreement/council.hpp"
#include "mpi/agreement/letters.hpp"
#include "mpi/base/codes.hpp"
#include "mpi/communicator/link.hpp"
#include "mpi/environment/lifecycle.hpp"
#include "mpi/file/file.hpp"
#include "mpi/request/freed.hpp"
#include "mpi/window/lifecycle.hpp"
#include "p2p/lifecycle.hpp"
#include "p2p/waiting/wait.hpp"
#include "runtime/launcher/fatal.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/launcher/launcher.hpp"
#include "runtime/peers/peer.hpp"

namespace weft {
namespace {

bool descends_from(const Request& request, const Counted* origin) {
  return request.owner && static_cast<const ErrorTarget&>(*request.owner).origin() == origin;
}

/// The job's last barriers show whether such a message will ever be matched.
bool is_decided_by_job(const Request& request) {
  const std::optional<Transfer> transfer = request.transfer();
  return transfer &&
         (transfer->destination == nullptr || in_own_job(transfer->destination->name()));
}

void end_objects(const Counted* origin) {
  stop_files(origin);
  stop_windows(origin);
  Link::end_all(origin);
}

void end_unmatched_transfers() {
  end_transfers([](const Request& request) {
    return descends_from(request, nullptr) && is_decided_by_job(request);
  });
}

/// A round of the council of the job's last barriers.
class LastBarrier final : public Request {
 public:
  static Context council() { return Communicator::world().context_for(ContextUse::finalize); }

  Decided end() {
    activate();
    return [this](const Ballot& /*decision*/) { complete(); };
  }
  void await() { finish_request(*this, "a message"); }

 private:
  std::optional<WaitRecord> record() const override {
    return WaitRecord{{}, WaitRecord::Kind::collective};
  }
};

void meet_job() {
  open_council(LastBarrier::council(), &Group::world());
  LastBarrier barrier;
  vote(LastBarrier::council(), {}, barrier.end());
  barrier.await();
  if (is_last_user()) {
    hush_letters(LastBarrier::council());
  }
}

void meet_job_again() {
  LastBarrier barrier;
  close_council(LastBarrier::council(), barrier.end());
  barrier.await();
}

}  // namespace

void finish_session(const Counted& session) {
  await_freed([&](const Request& request) { return descends_from(request, &session); });
  end_objects(&session);
}

void finish_world() {
  await_freed([](const Request& request) {
    return descends_from(request, nullptr) && !is_decided_by_job(request);
  });
  end_objects(nullptr);
  part_from_job(meet_job, end_unmatched_transfers, meet_job_again);
}

void end_job_on_loss(const std::function<void()>& step) {
  try {
    step();
  } catch (const Error& error) {
    if (error.error_class() == MPI_ERR_PROC_ABORTED || launcher::has_lost_peer()) {
      fatal(error.error_class(), failure_line(error.error_class(), error.what()));
    }
    throw;
  }
}

}  // namespace weft
