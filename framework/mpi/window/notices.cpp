// Sending and counting the notices of post and complete.
#include "mpi/window/notices.hpp"

#include <weft/plugin.hpp>

#include "mpi/communicator/communicator.hpp"
#include "mpi/communicator/message_services.hpp"
#include "p2p/waiting/wait.hpp"
#include "runtime/progress/progress.hpp"

namespace weft {

Notices::Notices(Communicator& communicator)
    : weft_listener{[](weft_listener* self, int source, int tag, const void* /*payload*/,
                       std::size_t /*size*/) -> weft_status {
        return guarded([&] { static_cast<Notices*>(self)->take(source, static_cast<Kind>(tag)); });
      }},
      communicator_(communicator.private_duplicate()),
      posts_(&communicator),
      exposures_(&communicator) {
  message_services.listen(communicator_.get(), this);
}

Notices::~Notices() {
  close();
}

void Notices::close() {
  if (communicator_) {
    message_services.listen(communicator_.get(), nullptr);
    communicator_ = nullptr;
  }
}

void Notices::connect(const std::vector<int>& ranks) const {
  for (const int rank : ranks) {
    std::size_t limit = 0;
    check(message_services.payload_limit(communicator_.get(), rank, &limit));
  }
}

void Notices::post(const std::vector<int>& origins) {
  for (const int rank : origins) {
    exposures_[rank] = 1;
  }
  open_origins_ += static_cast<int>(origins.size());
  send(origins, Kind::posted);
}

void Notices::await_posts(const std::vector<int>& targets) {
  for (const int rank : targets) {
    wait_until(
        "a target to call MPI_Win_post", [&] { return posts_[rank] > 0; },
        Awaited{.peer = &communicator_->peer(rank)});
  }
  for (const int rank : targets) {
    --posts_[rank];
  }
}

void Notices::complete(const std::vector<int>& targets) {
  send(targets, Kind::completed);
}

std::vector<int> Notices::open_origins() const {
  std::vector<int> origins;
  exposures_.for_each([&](int rank, int open) {
    if (open != 0) {
      origins.push_back(rank);
    }
  });
  return origins;
}

void Notices::send(const std::vector<int>& ranks, Kind kind) {
  for (const int rank : ranks) {
    if (rank == communicator_->rank()) {
      take(rank, kind);
      sleepers_have_news = true;
    } else {
      or_fatal([&] {
        void* payload = nullptr;
        check(message_services.reserve(communicator_.get(), rank, 0, &payload));
        check(message_services.commit(communicator_.get(), rank, static_cast<int>(kind)));
      });
    }
  }
}

void Notices::take(int source, Kind kind) {
  if (kind == Kind::posted) {
    ++posts_[source];
  } else {
    exposures_[source] = 0;
    --open_origins_;
  }
}

}  // namespace weft
