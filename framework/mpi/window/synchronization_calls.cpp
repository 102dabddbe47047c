// The calls that open and close epochs, and the flushes. One that fails leaves the epoch as it was,
// so that it can be tried again. But one that closes an epoch does close it if a death is the
// cause.
#include <atomic>

#include "calls/window.hpp"
#include "mpi/communicator/communicator.hpp"
#include "mpi/profile/notes.hpp"
#include "mpi/window/checker_osc.hpp"
#include "mpi/window/window.hpp"
#include "p2p/waiting/polls.hpp"
#include "p2p/waiting/wait.hpp"

namespace weft::calls {
namespace {

using Hold = Epochs::Hold;

void check_assertions(int given, int allowed) {
  if ((given & ~allowed) != 0) [[unlikely]] {
    fail(MPI_ERR_ASSERT, "{} is not a set of MPI_MODE_ assertions that this call takes", given);
  }
}

std::vector<int> ranks_in_window(const Window& window, const Group& group) {
  std::vector<int> ranks(group.size());
  for (int member = 0; member < group.size(); ++member) {
    ranks[member] = window.communicator().group().rank_of(group.name(member));
    if (ranks[member] == MPI_UNDEFINED) {
      fail(MPI_ERR_GROUP, "rank {} of the group is not in the window", member);
    }
  }
  return ranks;
}

/// `rank` may be WEFT_OSC_ALL_RANKS.
template <auto entry>
[[gnu::noinline]] void flush_by_osc(Window& window, int rank) {
  const Concerning concerning(window, Concern::own_work,
                              rank == WEFT_OSC_ALL_RANKS ? ProcessRecord::nobody : rank);
  window.call<entry>(rank);
  if (window.views() != nullptr && entry == &weft_osc::flush) {
    window.stores.finish();
  }
}

template <auto entry>
void flush_one(Window& window, int rank) {
  if (rank == MPI_PROC_NULL) [[unlikely]] {
    return;
  }
  window.epochs.require_lock(rank);
  if (window.views() == nullptr) {
    flush_by_osc<entry>(window, rank);
  } else if (entry == &weft_osc::flush) {
    window.stores.finish();
  }
  window.pace();
}

template <auto entry>
void flush_every(Window& window) {
  window.epochs.require_any_lock();
  flush_by_osc<entry>(window, WEFT_OSC_ALL_RANKS);
  window.pace();
}

/// In the order of the ranks. In any other, fair queues would let two holders of shared locks
/// wait for each other behind exclusive requests.
void lock_each_rank(Window& window) {
  for (int& locked = window.epochs.locked_in_turn; locked < window.ranks(); ++locked) {
    const Concerning concerning(window, Concern::shared_lock, locked);
    window.call<&weft_osc::lock>(locked, WEFT_OSC_SHARED);
  }
}

void note_failed_opening(Window& window, const Error& error) {
  if (is_survivable(error.error_class())) {
    window.epochs.note_failed_opening(error.what());
  }
}

void end_exposure(Window& window) {
  window.epochs.end_post();
  synchronize_with_checker(window);
  window.notices.require_completions();
}

constexpr const char* completion_awaited = "an origin to call MPI_Win_complete";

std::vector<WaitRecord> records_of_origins(const Owner& window) {
  std::vector<WaitRecord> records;
  for (const int origin : static_cast<const Window&>(window).notices.open_origins()) {
    records.push_back(record_of_words(completion_awaited));
    records.back().object = window.record();
    records.back().peer = window.record_of_source(origin);
  }
  return records;
}

}  // namespace

void win_fence(int assertions, Window& win) {
  check_assertions(assertions,
                   MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED);
  win.epochs.fence((assertions & MPI_MODE_NOSUCCEED) == 0);
  if (profiling) [[unlikely]] {
    note_party(win.communicator());
  }
  synchronize_with_checker(win);
  const Concerning concerning(win, Concern::all_ranks);
  win.call<&weft_osc::fence>();
}

/// A notice is sent and awaited even under MPI_MODE_NOCHECK, so that the assertion does no harm
/// when only one side makes it.
void win_post(Group& group, int assertions, Window& win) {
  check_assertions(assertions, MPI_MODE_NOCHECK | MPI_MODE_NOSTORE | MPI_MODE_NOPUT);
  const std::vector<int> origins = ranks_in_window(win, group);
  win.notices.connect(origins);
  synchronize_with_checker(win);
  win.epochs.post();
  win.notices.post(origins);
}

void win_start(Group& group, int assertions, Window& win) {
  check_assertions(assertions, MPI_MODE_NOCHECK);
  const std::vector<int> targets = ranks_in_window(win, group);
  win.notices.connect(targets);
  win.epochs.start(targets);
  try {
    const Concerning concerning(win, Concern::own_work);
    win.notices.await_posts(targets);
  } catch (const Error& error) {
    note_failed_opening(win, error);
    win.epochs.complete();
    throw;
  }
}

void win_complete(Window& win) {
  win.epochs.require_started();
  Setbacks setbacks;
  setbacks.attempt([&] {
    if (win.osc_has<&weft_osc::complete>()) {
      const Concerning concerning(win, Concern::own_work);
      win.call<&weft_osc::complete>();
    } else {
      flush_by_osc<&weft_osc::flush>(win, WEFT_OSC_ALL_RANKS);
    }
  });
  win.notices.complete(win.epochs.complete());
  setbacks.report();
}

void win_wait(Window& win) {
  win.epochs.require_posted();
  wait_until(
      completion_awaited, [&] { return win.notices.exposure_is_over(); },
      Awaited{.object = &win, .records = records_of_origins});
  end_exposure(win);
}

void win_test(Window& win, int& flag) {
  win.epochs.require_posted();
  if (!win.notices.exposure_is_over()) {
    poll();
  }
  flag = win.notices.exposure_is_over() ? 1 : 0;
  if (flag != 0) {
    if (poll_watch.remembers_polls()) {
      note_poll_ended(PollSubject::of(&win));
    }
    end_exposure(win);
    return;
  }
  if (profiling) [[unlikely]] {
    note_in_vain();
  }
  if (poll_watch.wants_sample()) [[unlikely]] {
    note_poll(PollSubject::of(&win), [&] { return records_of_origins(win); });
  }
}

void win_lock(int lock_type, int rank, int assertions, Window& win) {
  if (lock_type != MPI_LOCK_SHARED && lock_type != MPI_LOCK_EXCLUSIVE) [[unlikely]] {
    fail(MPI_ERR_LOCKTYPE, "{} is neither MPI_LOCK_SHARED nor MPI_LOCK_EXCLUSIVE", lock_type);
  }
  check_assertions(assertions, MPI_MODE_NOCHECK);
  if (rank == MPI_PROC_NULL) [[unlikely]] {
    return;
  }
  win.epochs.begin_lock(rank);
  if (profiling) [[unlikely]] {
    note_peer(win.communicator(), rank);
  }
  if (assertions != 0) {
    win.epochs.locked(rank, Hold::unchecked);
    return;
  }
  const bool exclusive = lock_type == MPI_LOCK_EXCLUSIVE;
  try {
    const Concerning concerning(win, exclusive ? Concern::exclusive_lock : Concern::shared_lock,
                                rank);
    win.call<&weft_osc::lock>(rank, exclusive ? WEFT_OSC_EXCLUSIVE : WEFT_OSC_SHARED);
  } catch (const Error& error) {
    note_failed_opening(win, error);
    win.epochs.end_lock(rank);
    throw;
  }
  win.epochs.locked(rank, exclusive ? Hold::exclusive : Hold::shared);
}

void win_unlock(int rank, Window& win) {
  if (rank == MPI_PROC_NULL) [[unlikely]] {
    return;
  }
  const Hold hold = win.epochs.begin_unlock(rank);
  if (profiling) [[unlikely]] {
    note_peer(win.communicator(), rank);
  }
  try {
    if (hold == Hold::unchecked) {
      flush_by_osc<&weft_osc::flush>(win, rank);
    } else {
      const Concerning concerning(win, Concern::own_work, rank);
      win.call<&weft_osc::unlock>(rank,
                                  hold == Hold::exclusive ? WEFT_OSC_EXCLUSIVE : WEFT_OSC_SHARED);
    }
  } catch (const Error& error) {
    is_survivable(error.error_class()) ? win.epochs.end_lock(rank) : win.epochs.locked(rank, hold);
    throw;
  }
  win.stores.forget();
  win.epochs.end_lock(rank);
  win.pace();
}

void win_lock_all(int assertions, Window& win) {
  check_assertions(assertions, MPI_MODE_NOCHECK);
  win.epochs.begin_lock_all();
  if (assertions != 0) {
    return;
  }
  try {
    if (!win.osc_has<&weft_osc::lock_all>()) {
      return lock_each_rank(win);
    }
    const Concerning concerning(win, Concern::shared_lock, ProcessRecord::anybody);
    win.call<&weft_osc::lock_all>();
    win.epochs.locks_of_all = Epochs::LocksOfAll::by_osc;
  } catch (const Error& error) {
    note_failed_opening(win, error);
    win.release_all_locks();
    throw;
  }
}

void win_unlock_all(Window& win) {
  win.epochs.require_lock_all();
  Setbacks setbacks;
  if (win.epochs.locks_of_all != Epochs::LocksOfAll::by_osc) {
    setbacks.attempt([&] { flush_by_osc<&weft_osc::flush>(win, WEFT_OSC_ALL_RANKS); });
  }
  win.release_all_locks();
  setbacks.report();
  win.pace();
}

void win_flush(int rank, Window& win) {
  flush_one<&weft_osc::flush>(win, rank);
}

void win_flush_local(int rank, Window& win) {
  flush_one<&weft_osc::flush_local>(win, rank);
}

void win_flush_all(Window& win) {
  flush_every<&weft_osc::flush>(win);
}

void win_flush_local_all(Window& win) {
  flush_every<&weft_osc::flush_local>(win);
}

/// Programs spin on this while they watch their own memory, in or out of an epoch.
void win_sync(Window& win) {
  poll();
  synchronize_with_checker(win);
  std::atomic_thread_fence(std::memory_order_seq_cst);
}

}  // namespace weft::calls
