// A window: memory on each rank of a group, the epochs open on it, and the osc that serves it.
#pragma once

#include <mpi.h>
#include <weft/osc.h>

#include <optional>
#include <string>
#include <vector>
#include <weft/osc/by_rank.hpp>
#include <weft/osc/local.hpp>
#include <weft/osc/setbacks.hpp>
#include <weft/plugin.hpp>

#include "mca/answers.hpp"
#include "mpi/attribute/attributes.hpp"
#include "mpi/base/error_target.hpp"
#include "mpi/window/epochs.hpp"
#include "mpi/window/hints.hpp"
#include "mpi/window/memory.hpp"
#include "mpi/window/notices.hpp"
#include "mpi/window/survivors.hpp"
#include "runtime/progress/progress.hpp"

namespace weft {

class Communicator;

class Window : public ErrorTarget {
 public:
  /// Collective over `communicator`, which is the window's alone. Chooses the osc.
  Window(Ref<Communicator> communicator, WindowMemory window_memory, WindowHints window_hints);
  ~Window() override;

  static Window& from(MPI_Win handle, const char* argument = nullptr);
  void* handle_value() const override { return handle_; }
  const Counted* origin() const override;
  ObjectRecord record() const override;
  ProcessRecord record_of_source(int rank) const override;
  std::vector<WaitRecord> held_locks() const;

  /// Collective, and the last step of making it in a fault-tolerant job. If it throws, the window
  /// has no osc any more.
  void agree_on_creation(Context parent);
  /// Comes before `close`. In a fault-tolerant job it ends the epochs that are open, and waits for
  /// no rank to call MPI.
  void leave();
  /// Collective. Gives back the memory and the handle; a request may keep the rest a while longer.
  /// Returns why a rank has died without taking part, or null.
  const std::string* close();

  Communicator& communicator() const { return *communicator_; }
  int ranks() const { return ranks_; }

  /// Calls an entry of the osc, and throws if it fails.
  template <auto entry, class... Arguments>
  weft_status call(Arguments... arguments) {
    if constexpr ((std::is_same_v<Arguments, weft_completion*> || ...)) {
      return call_entry<WEFT_PENDING>(osc_.*entry, state_, arguments...);
    } else {
      return call_entry(osc_.*entry, state_, arguments...);
    }
  }
  const void* any_entry() const { return address_of(osc_.create); }

  template <auto entry>
  bool osc_has() const {
    return osc_.*entry != nullptr;
  }
  /// By rank, if the osc lets the core load and store the window; otherwise null.
  const weft_osc_view* views() const { return views_; }
  /// Operations through the views would not notice that their target is dead.
  void give_up_views();
  /// What this rank stores in a view's `updating`.
  std::uint32_t updater() const { return updater_; }

  /// Ends the epoch of MPI_Win_lock_all, even if it throws an error that `is_survivable`.
  void release_all_locks();

  /// The first use of a rank may wait for it.
  const weft_osc_member& member(int rank) {
    const weft_osc_member& known = members_[rank];
    return known.displacement_unit != 0 ? known : fetch_member(rank);
  }
  /// Only if there are views.
  const weft_osc_member& viewed_member(int rank) const { return members_.in_table(rank); }

  /// A program may spin on a window, waiting for a peer that needs our progress or our CPU. So the
  /// calls that finish operations poll now and then, even if they have nothing to wait for.
  void pace() {
    if (++calls_ == 0) [[unlikely]] {
      poll();
    }
  }

  /// As the standard's get call, predefined keys included.
  void get_attribute(int keyval, void* value, int& found);

  Epochs epochs;
  /// Made through the views, by the core or by the osc.
  PendingStores stores;
  WindowMemory memory;
  WindowHints hints;
  Notices notices;
  Attributes attributes{HandleKind::window};
  std::string name;

 private:
  friend MPI_Win publish(const Ref<Window>& window);

  void choose_osc();
  void make_tables(std::vector<weft_osc_member> gathered);
  const weft_osc_member& fetch_member(int rank);

  int ranks_;
  std::uint8_t calls_ = 0;
  std::uint32_t updater_;
  const weft_osc_view* views_ = nullptr;
  weft_osc_window* state_ = nullptr;
  /// One that is not known yet has no displacement unit.
  ByRank<weft_osc_member> members_;
  weft_osc osc_{};
  Ref<Communicator> communicator_;
  /// In a fault-tolerant job only.
  std::optional<Survivors> survivors_;
  MPI_Win handle_ = MPI_WIN_NULL;
  /// The predefined attributes that the program is given pointers to.
  struct {
    MPI_Aint size;
    int displacement_unit;
    int flavor;
    int model;
  } facts_{};
};

inline constinit HandleTable<Window, MPI_Win> window_handles{HandleKind::window};

inline Window& Window::from(MPI_Win handle, const char* argument) {
  return find_or_fail(window_handles, HandleKind::window, handle, argument);
}

inline MPI_Win publish(const Ref<Window>& window) {
  window->handle_ = window_handles.add(window.get());
  window->retain();
  return window->handle_;
}

}  // namespace weft
