// A window's life: choosing its osc, and closing it.
#include "mpi/window/window.hpp"

#include <algorithm>
#include <limits>
#include <weft/agreement.hpp>

#include "mca/answers.hpp"
#include "mca/framework.hpp"
#include "mca/report.hpp"
#include "mpi/collective/common_candidates.hpp"
#include "mpi/communicator/communicator.hpp"
#include "mpi/datatype/datatype.hpp"
#include "mpi/window/checker_osc.hpp"
#include "mpi/window/lending_osc.hpp"
#include "mpi/window/lifecycle.hpp"
#include "mpi/window/surviving_osc.hpp"
#include "p2p/message/settings.hpp"
#include "p2p/waiting/wait.hpp"
#include "runtime/launcher/job.hpp"

namespace weft {

Window::Window(Ref<Communicator> communicator, WindowMemory window_memory, WindowHints window_hints)
    : memory(std::move(window_memory)),
      hints(std::move(window_hints)),
      notices(*communicator),
      ranks_(communicator->size()),
      updater_(communicator->rank() + 1),
      communicator_(std::move(communicator)) {
  const weft_osc_member& own = memory.own();
  facts_.size = memory.flavor() == MPI_WIN_FLAVOR_DYNAMIC ? 0 : own.size;
  facts_.displacement_unit = own.displacement_unit <= std::numeric_limits<int>::max()
                                 ? own.displacement_unit
                                 : MPI_UNDEFINED;
  facts_.flavor = memory.flavor();
  facts_.model = MPI_WIN_UNIFIED;
  const Concerning concerning(*this, Concern::all_ranks);
  choose_osc();
}

Window::~Window() = default;

void Window::choose_osc() {
  weft_osc_setup setup{.communicator = communicator_.get(),
                       .dynamic = memory.flavor() == MPI_WIN_FLAVOR_DYNAMIC ? 1 : 0,
                       .update_granularity = hints.update_granularity(),
                       .own = memory.own()};
  std::string declined;
  CommonCandidates common(communicator_.get(), "osc");
  while (const Candidate* next = common.next()) {
    // Every rank has come. One that the parent's revocation has stopped so far fails all others
    // in their next exchange, and from here on it stops none, so all have one outcome.
    communicator_->health.share_fate_of(nullptr);
    const Candidate& candidate = *next;
    osc_ = candidate.table<weft_osc>();
    std::vector<weft_osc_member> gathered;
    if (osc_.member == nullptr) {
      gathered = gather_from_all(communicator_.get(), memory.own());
    }
    setup.members = gathered.empty() ? nullptr : gathered.data();
    if (call_entry<WEFT_DECLINED>(osc_.create, &setup, &state_) == WEFT_DECLINED) {
      declined += fmt::format("; {} declined: {}", candidate.name, host->report->reason());
    } else {
      if (checking()) {
        or_fatal([&] { check_loans_to_osc(*this, osc_, state_); });
      }
      views_ = osc_.views != nullptr ? osc_.views(state_) : nullptr;
      if (under_checker()) {
        or_fatal([&] { show_osc_to_checker(*this, osc_, state_); });
        views_ = nullptr;
      }
      if (fault_tolerant()) {
        or_fatal([&] { let_osc_survive(*this, osc_, state_); });
      }
      // The other ranks already rely on this one.
      or_fatal([&] { make_tables(std::move(gathered)); });
      hints.set_osc(candidate.name);
      const std::string choice =
          fmt::format("osc {} serves a window of {} ranks{}{}", candidate.name, ranks_, declined,
                      common.passed_over());
      trace("osc", 1, choice);
      if (explaining() && communicator_->rank() == 0) {
        explain(choice);
      }
      return;
    }
  }
  const std::string others = refusals("osc");
  fail(MPI_ERR_UNSUPPORTED_OPERATION, "no osc component serves this window{}{}{}{}", declined,
       common.passed_over(), others.empty() ? "" : "; ", others);
}

/// An operation through the views looks for nothing, and asks nobody.
void Window::make_tables(std::vector<weft_osc_member> gathered) {
  const int tabled = views_ != nullptr || on_one_node(communicator_.get()) ? ranks_ : 0;
  epochs = Epochs(ByRank(std::vector<Epochs::Hold>(tabled)));
  members_ = ByRank(gathered.empty() ? std::vector<weft_osc_member>(tabled) : std::move(gathered));
  for (int rank = 0; views_ != nullptr && rank < ranks_; ++rank) {
    member(rank);
  }
}

const weft_osc_member& Window::fetch_member(int rank) {
  weft_osc_member fetched = memory.own();
  if (rank != communicator_->rank() && memory.flavor() != MPI_WIN_FLAVOR_DYNAMIC) {
    call<&weft_osc::member>(rank, &fetched);
  }
  return members_[rank] = fetched;
}

void Window::give_up_views() {
  views_ = nullptr;
  stores.finish();
}

void Window::release_all_locks() {
  const Concerning concerning(*this, Concern::own_work);
  Setbacks setbacks;
  if (epochs.locks_of_all == Epochs::LocksOfAll::by_osc) {
    setbacks.attempt([&] { call<&weft_osc::unlock_all>(); });
    stores.forget();
  }
  for (int& locked = epochs.locked_in_turn; locked > 0; --locked) {
    setbacks.attempt([&] { call<&weft_osc::unlock>(locked - 1, WEFT_OSC_SHARED); });
  }
  epochs.end_lock_all();
  setbacks.report();
}

void Window::agree_on_creation(Context parent) {
  try {
    survivors_.emplace(*this, parent).agree_on_creation();
  } catch (const Error&) {
    osc_.destroy(state_);
    throw;
  }
}

/// What has failed here is of no more interest: `close` tells of the death.
void Window::leave() {
  if (!survivors_) {
    return;
  }
  Setbacks setbacks;
  setbacks.attempt([&] { release_all_locks(); });
  const Concerning concerning(*this, Concern::own_work);
  setbacks.attempt([&] { call<&weft_osc::flush>(int{WEFT_OSC_ALL_RANKS}); });
  stores.finish();
  epochs.holds().for_each([&](int rank, Epochs::Hold hold) {
    if (hold >= Epochs::Hold::shared) {
      const auto kind = hold == Epochs::Hold::exclusive ? WEFT_OSC_EXCLUSIVE : WEFT_OSC_SHARED;
      setbacks.attempt([&] { call<&weft_osc::unlock>(rank, kind); });
    }
  });
  epochs = Epochs();
  survivors_->leave();
}

const std::string* Window::close() {
  const std::string* failure = survivors_ ? survivors_->await_leaving() : nullptr;
  notices.close();
  {
    const Concerning concerning(*this, Concern::all_ranks);
    if (!survivors_) {
      call<&weft_osc::fence>();
    }
    osc_.destroy(state_);
  }
  memory.release();
  communicator_ = nullptr;
  window_handles.remove(handle_);
  if (failure != nullptr) {
    handle_ = MPI_WIN_NULL;  // For the error handler.
  }
  release();
  return failure;
}

void Window::get_attribute(int keyval, void* value, int& found) {
  const auto answer = [&](void* pointer) {
    *static_cast<void**>(value) = pointer;
    found = 1;
  };
  switch (keyval) {
    case MPI_WIN_BASE:
      return answer(memory.base());
    case MPI_WIN_SIZE:
      return answer(&facts_.size);
    case MPI_WIN_DISP_UNIT:
      return answer(&facts_.displacement_unit);
    case MPI_WIN_CREATE_FLAVOR:
      return answer(&facts_.flavor);
    case MPI_WIN_MODEL:
      return answer(&facts_.model);
    default:
      return attributes.get(keyval, value, found);
  }
}

const Counted* Window::origin() const {
  return communicator_->origin();
}

/// The parts of a split communicator have one context, and their first ranks tell them apart.
ObjectRecord Window::record() const {
  return {.kind = ObjectRecord::Kind::window,
          .id = communicator_ ? communicator_->context() * 0x9e3779b97f4a7c15 +
                                    communicator_->group().name(0).rank
                              : 0,
          .ranks = ranks_,
          .name = std::string_view(name),
          .bytes = memory.flavor() == MPI_WIN_FLAVOR_DYNAMIC ? -1 : facts_.size};
}

ProcessRecord Window::record_of_source(int rank) const {
  return communicator_ ? communicator_->record_of_source(rank) : ProcessRecord();
}

std::vector<WaitRecord> Window::held_locks() const {
  std::vector<WaitRecord> locks;
  const auto add = [&](ProcessRecord target, bool exclusive) {
    locks.push_back({{record(), target}, WaitRecord::Kind::lock});
    locks.back().exclusive = exclusive;
  };
  if (epochs.locks_of_all == Epochs::LocksOfAll::by_osc || epochs.locked_in_turn == ranks_) {
    add({ProcessRecord::anybody}, false);
    return locks;
  }
  for (int rank = 0; rank < epochs.locked_in_turn; ++rank) {
    add(record_of_source(rank), false);
  }
  epochs.holds().for_each([&](int rank, Epochs::Hold hold) {
    if (hold >= Epochs::Hold::shared) {
      add(record_of_source(rank), hold == Epochs::Hold::exclusive);
    }
  });
  return locks;
}

/// Every process closes its windows in the order of their contexts, so none waits in a cycle.
void stop_windows(const Counted* origin) {
  std::vector<Window*> windows;
  for (MPI_Win handle : window_handles.live()) {
    if (Window& window = Window::from(handle); window.origin() == origin) {
      windows.push_back(&window);
    }
  }
  std::sort(windows.begin(), windows.end(), [](const Window* left, const Window* right) {
    return left->communicator().context() < right->communicator().context();
  });
  std::ranges::for_each(windows, &Window::leave);
  for (Window* window : windows) {
    window->memory.abandon();
    window->close();
  }
}

}  // namespace weft
