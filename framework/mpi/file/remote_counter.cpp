// A question is the amount to add, and its answer the value before.
#include "mpi/file/remote_counter.hpp"

#include <cstring>
#include <utility>
#include <weft/plugin.hpp>

#include "mca/report.hpp"

namespace weft {

RemoteCounter::RemoteCounter(Ref<Communicator> communicator)
    : weft_listener{[](weft_listener* self, int source, int, const void* payload, std::size_t) {
        return guarded([&] {
          static_cast<RemoteCounter*>(self)->hear(source, *static_cast<const Count*>(payload));
        });
      }},
      communicator_(std::move(communicator)) {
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
  } else {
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
  // Nothing may fail once the question is on its way.
  std::list<std::optional<Count>*> asker{&answer};
  send(0, amount);
  askers_.splice(askers_.end(), asker);
  wait_for("the file's first rank to move the shared pointer", [&] { return answer.has_value(); });
  return *answer;
}

}  // namespace weft
