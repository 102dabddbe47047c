// A question is the amount to add, and its answer the value before.
#include "mpi/file/remote_counter.hpp"

#include <cstring>
#include <utility>
#include <weft/plugin.hpp>

#include "mca/report.hpp"
#include "mpi/group/identifier.hpp"
#include "p2p/waiting/wait.hpp"

namespace weft {

RemoteCounter::RemoteCounter(const Communicator& of_file)
    : weft_listener{[](weft_listener* self, int source, int, const void* payload, std::size_t) {
        return guarded([&] {
          static_cast<RemoteCounter*>(self)->hear(source, *static_cast<const Count*>(payload));
        });
      }},
      communicator_(make_ref<Communicator>(derive_id(of_file.context(), "shared pointer"),
                                           &of_file.group())) {
  communicator_->links = of_file.links;
  if (communicator_->rank() != 0 || communicator_->size() == 1) {
    return;
  }
  holds_background_ = host->progress->hold_background() == WEFT_OK;
  if (!holds_background_) {
    warn(fmt::format("a file's shared pointer will move only while rank 0 calls MPI: {}",
                     host->report->reason()));
  }
  listen();
}

RemoteCounter::~RemoteCounter() {
  stop_background();
  if (listening_) {
    host->messages->listen(communicator_.get(), nullptr);
  }
}

void RemoteCounter::stop_background() {
  if (std::exchange(holds_background_, false)) {
    host->progress->release_background();
  }
}

void RemoteCounter::listen() {
  if (!std::exchange(listening_, true)) {
    host->messages->listen(communicator_.get(), this);
  }
}

void RemoteCounter::send(int rank, Count number) {
  void* payload = nullptr;
  check(host->messages->reserve(communicator_.get(), rank, sizeof number, &payload));
  std::memcpy(payload, &number, sizeof number);
  check(host->messages->commit(communicator_.get(), rank, 0));
}

void RemoteCounter::hear(int source, Count number) {
  if (communicator_->rank() == 0) {
    send(source, advance(number));
  } else if (communicator_->peer(0).failure() == nullptr) {
    *askers_.front() = number;
    askers_.pop_front();
  }
}

Count RemoteCounter::advance(Count amount) {
  if (communicator_->rank() == 0) {
    return std::exchange(value_, value_ + amount);
  }
  listen();
  std::optional<Count> answer;
  // Once the question is on its way, only the death of rank 0 may fail, and no answer follows that.
  std::list<std::optional<Count>*> asker{&answer};
  send(0, amount);
  askers_.splice(askers_.end(), asker);
  try {
    wait_until(
        "the file's first rank to move the shared pointer", [&] { return answer.has_value(); },
        Awaited{.peer = &communicator_->peer(0)});
  } catch (const Error&) {
    askers_.remove(&answer);
    throw;
  }
  return *answer;
}

}  // namespace weft
