// The request of a nonblocking access. Its io completes it during progress, where no function of
// the program's may run, so converting what was read and ending the request are an errand.
#include "mpi/file/nonblocking.hpp"

#include <pthread.h>

#include "mca/answers.hpp"
#include "mpi/base/requests.hpp"
#include "mpi/request/users_functions.hpp"
#include "mpi/watch/watch.hpp"

namespace weft {
namespace {

class AccessRequest final : public Request, private weft_completion, private weft_errand {
 public:
  AccessRequest(File& file, Direction direction, Start start, const Buffer& memory)
      : weft_completion{[](weft_completion* self, weft_status status) {
          or_fatal([&] { static_cast<AccessRequest*>(self)->note_end(status); });
        }},
        weft_errand{.run = [](weft_errand* self) { static_cast<AccessRequest*>(self)->deliver(); }},
        file_(file),
        bytes_(memory.size()),
        access_(std::in_place, file, direction, Company::alone, start, memory) {
    owner = &file;
    make_room_for_request();
    ticket_ =
        file.pending.add(direction == Direction::read && start.kind == Start::Kind::own_pointer);
    const weft_status status = access_->start(this);
    if (status == WEFT_PENDING) {
      activate();
      ++file.pending.undelivered;
      calls_users_function = access_->delivery_calls_users_function();
      reasons_to_note_waits += calls_users_function ? 1 : 0;
      thread = calls_users_function ? pthread_self() : 0;
      return;
    }
    file.pending.remove(ticket_);
    if (check(status) == WEFT_DECLINED) {
      access_->perform();
    }
    access_->settle_pointer(true);
    outcome.bytes = access_->deliver();
    access_.reset();
    complete();
  }

  /// It is always too late.
  void cancel() override {}
  std::optional<WaitRecord> record() const override {
    return WaitRecord{
        {file_.record()}, WaitRecord::Kind::file_access, bytes_, std::string_view(made_by_)};
  }

 private:
  void note_end(weft_status status) {
    if (status != WEFT_OK) {
      const Error failure = failure_in_completion(status, file_.any_entry());
      set_failure(failure.error_class(), failure.what());
    }
    access_->settle_pointer(status == WEFT_OK);
    file_.pending.remove(ticket_);
    errands.add(*this);
  }

  void deliver() {
    if (failure() == nullptr) {
      if (const weft_status status = guarded([&] { outcome.bytes = access_->deliver(); })) {
        or_fatal([&] { set_failure(status, host->report->reason()); });
      }
    }
    access_.reset();
    --file_.pending.undelivered;
    reasons_to_note_waits -= calls_users_function ? 1 : 0;
    complete();
  }

  File& file_;
  Count bytes_;
  const char* made_by_ = current_call;
  /// It goes when the request completes, as it may hold a copy of the data.
  std::optional<Access> access_;
  PendingAccesses::Ticket ticket_ = 0;
};

}  // namespace

MPI_Request start_access(File& file, Direction direction, Start start, const Buffer& memory) {
  const Concerning concerning(file, Concern::own_work);
  auto request = std::make_unique<AccessRequest>(file, direction, start, memory);
  if (under_checker()) {
    const auto role = direction == Direction::write ? Watch::Role::sent : Watch::Role::received;
    or_fatal([&] { new_watch(*request).add(memory, role).begin(); });
  }
  return publish(std::move(request));
}

}  // namespace weft
