// The calls that make, describe and free windows.
#include "calls/window.hpp"
#include "mpi/base/text.hpp"
#include "mpi/collective/internal.hpp"
#include "mpi/communicator/collectively.hpp"
#include "mpi/communicator/communicator.hpp"
#include "mpi/window/checker_osc.hpp"
#include "mpi/window/window.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/progress/progress.hpp"

namespace weft::calls {
namespace {

/// `make_memory` is given the window's own communicator and its hints.
template <class MakeMemory>
Window& create_window(Communicator& parent, const Info* info, MPI_Win& handle,
                      MakeMemory make_memory) {
  handle = MPI_WIN_NULL;
  parent.require_intra();
  const Ref<Communicator> communicator = duplicate_for_components(parent);
  const Context parent_id = parent.context();
  Ref<Window> window;
  try {
    collectively(parent, *communicator, [&] {
      WindowHints hints(info);
      WindowMemory memory = make_memory(*communicator, hints);
      window = make_ref<Window>(communicator, std::move(memory), std::move(hints));
    });
  } catch (const Error&) {
    if (fault_tolerant()) {
      Survivors::refuse_creation(*communicator);
    }
    throw;
  }
  if (fault_tolerant()) {
    window->agree_on_creation(parent_id);
  }
  handle = publish(window);
  return *window;
}

/// `pointer` is really a `void**`.
void give_address(void* pointer, void* address) {
  *static_cast<void**>(pointer) = address;
}

int first_rank_with_memory(Window& window) {
  for (int rank = window.memory.empty_below(); rank < window.ranks(); ++rank) {
    if (window.member(rank).size != 0) {
      return rank;
    }
  }
  return 0;
}

}  // namespace

void win_create(void* base, Count size, Count disp_unit, const Info* info, Communicator& comm,
                MPI_Win& win) {
  create_window(comm, info, win, [&](Communicator& own, const WindowHints& /*hints*/) {
    return WindowMemory::given(own, base, {size, disp_unit});
  });
}

void win_allocate(Count size, Count disp_unit, const Info* info, Communicator& comm, void* baseptr,
                  MPI_Win& win) {
  const auto allocate = [&](Communicator& own, const WindowHints& hints) {
    return WindowMemory::allocated(own, {size, disp_unit}, hints);
  };
  give_address(baseptr, create_window(comm, info, win, allocate).memory.base());
}

void win_allocate_shared(Count size, Count disp_unit, const Info* info, Communicator& comm,
                         void* baseptr, MPI_Win& win) {
  const auto allocate = [&](Communicator& own, const WindowHints& hints) {
    return WindowMemory::shared(own, {size, disp_unit}, hints);
  };
  give_address(baseptr, create_window(comm, info, win, allocate).memory.base());
}

void win_create_dynamic(const Info* info, Communicator& comm, MPI_Win& win) {
  create_window(comm, info, win, [](Communicator& /*own*/, const WindowHints& /*hints*/) {
    return WindowMemory::dynamic();
  });
}

void win_free(MPI_Win& win) {
  const Ref<Window> window = &Window::from(win);
  // After a death the epochs may stay open, so the news of one is taken first.
  if (fault_tolerant()) {
    poll();
  }
  if (!fault_tolerant() || !troubled) {
    window->epochs.require_closed();
  }
  synchronize_with_checker(*window);
  window->attributes.clear(win);
  window->leave();
  const std::string* failure = window->close();
  win = MPI_WIN_NULL;
  if (failure != nullptr) {
    fail_on(window.get(), MPI_ERR_PROC_ABORTED, *failure);
  }
}

void win_attach(Window& win, void* base, Count size) {
  win.memory.attach(base, size);
  if (size == 0) {
    return;
  }
  try {
    win.call<&weft_osc::attach>(weft_run{base, static_cast<std::size_t>(size)});
  } catch (const Error&) {
    win.memory.detach(base);
    throw;
  }
}

void win_detach(Window& win, const void* base) {
  if (const std::size_t size = win.memory.detach(base); size != 0) {
    win.call<&weft_osc::detach>(weft_run{const_cast<void*>(base), size});
  }
}

/// Memory that this process cannot load and store has the size 0.
void win_shared_query(Window& win, int rank, Count& size, Count& disp_unit, void* baseptr) {
  if (win.memory.flavor() == MPI_WIN_FLAVOR_DYNAMIC) {
    fail(MPI_ERR_RMA_FLAVOR, "a window made by MPI_Win_create_dynamic has no memory to query");
  }
  if (rank == MPI_PROC_NULL) {
    rank = first_rank_with_memory(win);
  }
  const weft_osc_member& member = win.member(rank);
  void* view = win.memory.view(win.communicator(), rank, member);
  size = view != nullptr ? member.size : 0;
  disp_unit = member.displacement_unit;
  give_address(baseptr, view);
}

void win_get_group(Window& win, MPI_Group& group) {
  group = publish(Ref<Group>(&win.communicator().group()));
}

void win_set_info(Window& win, const Info* info) {
  win.hints.change(info);
}

void win_get_info(Window& win, MPI_Info& info_used) {
  info_used = publish(Info::copy_of(&win.hints.in_use()));
}

void win_set_name(Window& win, const char* win_name) {
  win.name = object_name(win_name);
}

void win_get_name(MPI_Win win, char* win_name, int& resultlen) {
  const std::string name = win == MPI_WIN_NULL ? "MPI_WIN_NULL" : Window::from(win).name;
  resultlen = copy_text(name, win_name, MPI_MAX_OBJECT_NAME);
}

void win_set_attr(Window& win, int win_keyval, void* attribute_val) {
  const Ref<Window> window = &win;
  window->attributes.set(window->handle_value(), win_keyval, attribute_val);
}

void win_get_attr(Window& win, int win_keyval, void* attribute_val, int& flag) {
  win.get_attribute(win_keyval, attribute_val, flag);
}

void win_delete_attr(Window& win, int win_keyval) {
  const Ref<Window> window = &win;
  window->attributes.erase(window->handle_value(), win_keyval);
}

}  // namespace weft::calls
