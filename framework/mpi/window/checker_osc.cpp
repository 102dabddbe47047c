// A rank under a checker exposes no memory, so its own code stores what others put, unless they can
// map the window. Memory that they can map counts as initialised after each synchronisation.
#include "mpi/window/checker_osc.hpp"

#include <algorithm>
#include <list>
#include <weft/plugin.hpp>

#include "mpi/communicator/communicator.hpp"
#include "mpi/watch/watch.hpp"

namespace weft {
namespace {

void mark_shared_memory(Window& window) {
  if (!tracks_definedness()) {
    return;
  }
  if (window.memory.flavor() == MPI_WIN_FLAVOR_SHARED) {
    for (int rank = 0; rank < window.ranks(); ++rank) {
      const weft_osc_member& member = window.member(rank);
      Setbacks().attempt([&] {
        if (void* const view = window.memory.view(window.communicator(), rank, member)) {
          allow_access({view, member.size});
        }
      });
    }
  } else if (window.memory.own().shareable != 0) {
    allow_access({window.memory.base(), window.memory.own().size});
  }
}

class CheckerOsc {
 public:
  CheckerOsc(Window& window, const weft_osc& table, weft_osc_window* state)
      : window_(window), table_(table), state_(state) {}

  static CheckerOsc& of(weft_osc_window* state) { return *reinterpret_cast<CheckerOsc*>(state); }

  template <auto entry, class... Arguments>
  auto pass_on(Arguments... arguments) {
    return (table_.*entry)(state_, arguments...);
  }

  /// `fill` adds the local buffers of the operation that `entry` starts.
  template <auto entry, class Subject, class Fill>
  weft_status start(const Subject* subject, const weft_osc_target* target,
                    weft_completion* completion, Fill fill) {
    return guarded([&] {
      const auto watch = std::make_shared<Watch>();
      fill(*watch);
      watch->begin();
      const weft_status status = pass_on<entry>(subject, target, completion);
      watch->unveil();
      if (status == WEFT_OK || status == WEFT_PENDING) {
        or_fatal([&] { keep(watch, target->rank, completion); });
      }
      return status;
    });
  }

  /// For an entry that finishes the operations on `rank`, or on WEFT_OSC_ALL_RANKS. Those that
  /// other threads start meanwhile are not among them.
  template <auto entry, class... Arguments>
  weft_status finish(int rank, Arguments... arguments) {
    std::list<Started> finished;
    for (auto next = started_.begin(); next != started_.end();) {
      if (const auto each = next++; rank == WEFT_OSC_ALL_RANKS || each->rank == rank) {
        each->watch->require_room();
        finished.splice(finished.end(), started_, each);
      }
    }
    const weft_status status = synchronize<entry>(arguments...);
    for (const Started& each : finished) {
      const bool spared =
          is_survivable(status) && window_.communicator().peer(each.rank).failure() == nullptr;
      each.watch->end(0, status == WEFT_OK || spared);
    }
    return status;
  }

  template <auto entry, class... Arguments>
  weft_status synchronize(Arguments... arguments) {
    const weft_status status = pass_on<entry>(arguments...);
    return status == WEFT_OK ? guarded([&] { mark_shared_memory(window_); }) : status;
  }

 private:
  struct Started {
    std::shared_ptr<Watch> watch;
    int rank;
  };

  /// An operation with a request ends at a flush or at a wait, whichever comes first.
  void keep(const std::shared_ptr<Watch>& watch, int rank, weft_completion* completion) {
    if (completion != nullptr) {
      set_watch(ComponentRequest::of(*completion), watch);
    }
    if (started_.size() >= size_to_sweep_) {
      std::erase_if(started_, [](const Started& each) { return !each.watch->under_way(); });
      size_to_sweep_ = 2 * started_.size() + 1;
    }
    started_.push_back({watch, rank});
  }

  Window& window_;
  weft_osc table_;
  weft_osc_window* state_;
  std::list<Started> started_;
  std::size_t size_to_sweep_ = 1;
};

weft_status watch_put(weft_osc_window* state, const weft_buffer* origin,
                      const weft_osc_target* target, weft_completion* completion) {
  return CheckerOsc::of(state).start<&weft_osc::put>(origin, target, completion, [&](Watch& watch) {
    watch.add(Buffer(*origin), Watch::Role::shared);
  });
}

/// The destination of a get or of a fetch may be longer than the target, and is filled only so far.
weft_status watch_get(weft_osc_window* state, const weft_buffer* origin,
                      const weft_osc_target* target, weft_completion* completion) {
  return CheckerOsc::of(state).start<&weft_osc::get>(origin, target, completion, [&](Watch& watch) {
    watch.add(Buffer(*origin), Watch::Role::written, Buffer(target->buffer).size());
  });
}

weft_status watch_update(weft_osc_window* state, const weft_osc_update* update,
                         const weft_osc_target* target, weft_completion* completion) {
  const auto fill = [&](Watch& watch) {
    const Buffer remote(target->buffer);
    if (update->operand != nullptr) {
      watch.add(Buffer(*update->operand), Watch::Role::shared);
    }
    if (update->compare != nullptr) {
      watch.add(Buffer(update->compare, 1, *remote.layout), Watch::Role::shared);
    }
    if (update->result != nullptr) {
      watch.add(Buffer(*update->result), Watch::Role::written, remote.size());
    }
  };
  return CheckerOsc::of(state).start<&weft_osc::update>(update, target, completion, fill);
}

template <auto entry, class... Arguments>
weft_status finish_rank(weft_osc_window* state, int rank, Arguments... arguments) {
  return CheckerOsc::of(state).finish<entry>(rank, rank, arguments...);
}

template <auto entry>
weft_status finish_all(weft_osc_window* state) {
  return CheckerOsc::of(state).finish<entry>(WEFT_OSC_ALL_RANKS);
}

template <auto entry, class... Arguments>
weft_status synchronize_only(weft_osc_window* state, Arguments... arguments) {
  return CheckerOsc::of(state).synchronize<entry>(arguments...);
}

template <auto entry, class... Arguments>
weft_status pass_on_only(weft_osc_window* state, Arguments... arguments) {
  return CheckerOsc::of(state).pass_on<entry>(arguments...);
}

}  // namespace

void show_osc_to_checker(Window& window, weft_osc& table, weft_osc_window*& state) {
  require_addressable(
      {window.memory.base(),
       window.memory.flavor() == MPI_WIN_FLAVOR_CREATE ? window.memory.own().size : 0},
      Touch::write);
  state = reinterpret_cast<weft_osc_window*>(new CheckerOsc(window, table, state));
  const auto if_present = [](auto* own, decltype(own) watched) {
    return own != nullptr ? watched : nullptr;
  };
  table = {
      .size = table.size,
      .create = table.create,
      .destroy =
          [](weft_osc_window* watched) {
            const std::unique_ptr<CheckerOsc> last_use(&CheckerOsc::of(watched));
            last_use->pass_on<&weft_osc::destroy>();
          },
      .attach =
          [](weft_osc_window* watched, weft_run memory) {
            require_addressable(memory, Touch::write);
            return pass_on_only<&weft_osc::attach>(watched, memory);
          },
      .detach = pass_on_only<&weft_osc::detach, weft_run>,
      .put = watch_put,
      .get = watch_get,
      .update = watch_update,
      .flush = finish_rank<&weft_osc::flush>,
      .flush_local = finish_rank<&weft_osc::flush_local>,
      .fence = finish_all<&weft_osc::fence>,
      .lock = synchronize_only<&weft_osc::lock, int, weft_osc_lock>,
      .unlock = finish_rank<&weft_osc::unlock, weft_osc_lock>,
      .views = nullptr,
      .lock_all = if_present(table.lock_all, synchronize_only<&weft_osc::lock_all>),
      .unlock_all = if_present(table.unlock_all, finish_all<&weft_osc::unlock_all>),
      .complete = if_present(table.complete, finish_all<&weft_osc::complete>),
      .member = if_present(table.member, pass_on_only<&weft_osc::member, int, weft_osc_member*>)};
}

/// All of the memory was checked when the window was made, and it can only go as a whole.
void show_memory_to_checker(Window& window) {
  if (window.memory.flavor() == MPI_WIN_FLAVOR_CREATE && window.memory.own().size != 0) {
    require_addressable({window.memory.base(), 1}, Touch::write);
  }
  mark_shared_memory(window);
}

}  // namespace weft
