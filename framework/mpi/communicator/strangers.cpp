// A pidfd for each stranger on this machine, and the hook that looks at them.
#include "mpi/communicator/strangers.hpp"

#include <sys/epoll.h>

#include <map>
#include <weft/plugin.hpp>
#include <weft/process.hpp>

#include "p2p/losses.hpp"
#include "p2p/transport/channel.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/progress/progress.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

/// A busy process looks this often, and an idle one as soon as it is woken.
constexpr Nanoseconds time_between_looks = 5 * millisecond;

struct Stranger {
  Ref<Peer> peer;
  Descriptor process;
};

int look_if_due(weft_progress_hook* hook);
int arm_for_exits(weft_progress_hook* hook);

struct Strangers {
  weft_progress_hook hook{.poll = look_if_due, .arm = arm_for_exits, .descriptor = -1};
  Descriptor exits;
  std::map<const Peer*, Stranger> watched;
  Nanoseconds next_look = 0;
  bool (*is_bound)(weft_process_name name) = nullptr;
};
Immortal<Strangers> strangers;

/// It is several times cheaper than `monotonic_time`, which matters in every turn of every wait.
Nanoseconds coarse_time() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  return time.tv_sec * one_second + time.tv_nsec;
}

void note_exit(Peer& peer) {
  if (strangers->is_bound(peer.name())) {
    note_death(peer, "has ended without MPI_Comm_disconnect or MPI_Finalize");
  } else {
    note_end(peer);
  }
}

int look_if_due(weft_progress_hook* hook) {
  const Nanoseconds now = coarse_time();
  if (now < strangers->next_look) {
    return 0;
  }
  epoll_event event{};
  if (epoll_wait(hook->descriptor, &event, 1, 0) <= 0) {
    strangers->next_look = now + time_between_looks;
    return 0;
  }
  or_fatal([&] {
    const auto gone = strangers->watched.extract(static_cast<const Peer*>(event.data.ptr));
    // A fork may hold the descriptor open.
    epoll_ctl(hook->descriptor, EPOLL_CTL_DEL, gone.mapped().process.get(), nullptr);
    note_exit(*gone.mapped().peer);
    if (strangers->watched.empty()) {
      remove_hook(*hook);
    }
  });
  return 1;
}

int arm_for_exits(weft_progress_hook* /*hook*/) {
  strangers->next_look = 0;
  return 1;
}

/// Returns false if the kernel cannot do it.
bool watch_process(Peer& peer) {
  const Record& record = peer.record();
  if (record.machine != job().machine || record.view != job().view) {
    return false;
  }
  Descriptor process = open_process(record.doorbell.pid);
  if (!process && errno == ESRCH) {
    note_exit(peer);
    return true;
  }
  if (!strangers->exits) {
    strangers->exits = Descriptor(epoll_create1(EPOLL_CLOEXEC));
    strangers->hook.descriptor = strangers->exits.get();
  }
  epoll_event event{.events = EPOLLIN, .data = {.ptr = &peer}};
  if (epoll_ctl(strangers->exits.get(), EPOLL_CTL_ADD, process.get(), &event) != 0) {
    return false;
  }
  if (strangers->watched.empty()) {
    add_watch(strangers->hook);
  }
  strangers->watched.emplace(&peer, Stranger{&peer, std::move(process)});
  return true;
}

void keep_in_touch(Peer& peer) {
  try {
    Channel::of(peer).post(FrameKind::credit, {});
  } catch (const Error& error) {
    note_failed_connection(peer, error.what());
  }
}

}  // namespace

void watch_strangers(const Group& members, bool (*is_bound)(weft_process_name name)) {
  strangers->is_bound = is_bound;
  for (int rank = 0; rank < members.size(); ++rank) {
    if (in_own_job(members.name(rank))) {
      continue;
    }
    if (Peer& peer = members.peer(rank);
        peer.failure() == nullptr && !strangers->watched.contains(&peer) && !watch_process(peer)) {
      keep_in_touch(peer);
    }
  }
}

}  // namespace weft
