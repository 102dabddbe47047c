// An osc in front of all others, so that a job which is not fault tolerant pays for none of this.
#include "mpi/window/surviving_osc.hpp"

#include <limits>
#include <map>
#include <weft/osc/table.hpp>

#include "mpi/collective/internal.hpp"
#include "mpi/communicator/communicator.hpp"
#include "mpi/window/checker_osc.hpp"

namespace weft {
namespace {

class SurvivingOsc {
 public:
  SurvivingOsc(Window& window, const weft_osc& osc, weft_osc_window* state)
      : window_(window), osc_(osc), state_(state) {}
  SurvivingOsc(const SurvivingOsc&) = delete;
  SurvivingOsc& operator=(const SurvivingOsc&) = delete;
  ~SurvivingOsc() { osc_.destroy(state_); }

  template <auto entry, class... Arguments>
  void pass(Arguments... arguments) {
    call_entry(osc_.*entry, state_, arguments...);
  }

  /// Only an operation with a request fails at once, and the core leaves that to the request.
  template <auto entry, class Subject>
  weft_status start(const Subject* subject, const weft_osc_target* target,
                    weft_completion* completion) {
    weft_status status = WEFT_OK;
    Setbacks setbacks;
    setbacks.attempt([&] {
      involving(target->rank, [&] {
        require_living(target->rank);
        status = call_entry<WEFT_PENDING>(osc_.*entry, state_, subject, target, completion);
      });
    });
    if (const Error* error = setbacks.first()) [[unlikely]] {
      refused_.try_emplace(target->rank, *error);
      if (completion != nullptr) {
        setbacks.report();
      }
    }
    return status;
  }

  void flush_local(int rank) { finish<&weft_osc::flush_local>(rank, rank); }
  void flush(int rank) { settle<&weft_osc::flush>(rank, rank); }
  void unlock(int rank, weft_osc_lock kind) { settle<&weft_osc::unlock>(rank, rank, kind); }
  template <auto entry>
  void settle_all() {
    settle<entry>(WEFT_OSC_ALL_RANKS);
  }

  /// A barrier that fails breaks its communicator, so it must not be the osc's.
  void fence() {
    Setbacks setbacks;
    setbacks.attempt([&] { flush(WEFT_OSC_ALL_RANKS); });
    window_.stores.finish();
    setbacks.attempt([&] { barrier(window_.notices.communicator()); });
    synchronize_with_checker(window_);
    setbacks.report();
  }

  void lock(int rank, weft_osc_lock kind) {
    require_living(rank);
    involving(rank, [&] { pass<&weft_osc::lock>(rank, kind); });
  }

  /// A rank that has taken its size to the grave passes every check of range.
  void member(int rank, weft_osc_member* member) {
    try {
      pass<&weft_osc::member>(rank, member);
    } catch (const Error&) {
      if (death_of(rank) == nullptr) {
        throw;
      }
      *member = {.size = std::numeric_limits<MPI_Aint>::max(), .displacement_unit = 1};
    }
  }

 private:
  const std::string* death_of(int rank) const {
    return troubled && rank != WEFT_OSC_ALL_RANKS ? window_.communicator().peer(rank).failure()
                                                  : nullptr;
  }
  void require_living(int rank) const {
    if (const std::string* death = death_of(rank)) [[unlikely]] {
      throw Error(MPI_ERR_PROC_ABORTED, *death);
    }
  }

  /// Whatever went wrong with a rank that is dead, that is the cause.
  template <class Step>
  void involving(int rank, Step step) {
    try {
      step();
    } catch (const Error&) {
      require_living(rank);
      throw;
    }
  }

  /// For an entry that finishes the operations on `rank`, which may be WEFT_OSC_ALL_RANKS.
  template <auto entry, class... Arguments>
  void finish(int rank, Arguments... arguments) {
    involving(rank, [&] { pass<entry>(arguments...); });
    require_living(rank);
    const auto refused = rank == WEFT_OSC_ALL_RANKS ? refused_.begin() : refused_.find(rank);
    if (refused != refused_.end()) [[unlikely]] {
      throw Error(refused->second);
    }
  }

  /// The same for one that finishes them at their targets too, so that no later call reports them.
  template <auto entry, class... Arguments>
  void settle(int rank, Arguments... arguments) {
    try {
      finish<entry>(rank, arguments...);
    } catch (const Error&) {
      std::erase_if(refused_, [&](const auto& each) {
        return rank == WEFT_OSC_ALL_RANKS || each.first == rank;
      });
      throw;
    }
  }

  Window& window_;
  weft_osc osc_;
  weft_osc_window* state_;
  /// By target: why operations that no call has settled could not start.
  std::map<int, Error> refused_;
};

}  // namespace

void let_osc_survive(Window& window, weft_osc& table, weft_osc_window*& state) {
  const weft_osc osc = table;
  state = reinterpret_cast<weft_osc_window*>(new SurvivingOsc(window, osc, state));
  table = {
      .size = sizeof(weft_osc),
      .create = osc.create,
      .destroy = [](weft_osc_window* self) { delete reinterpret_cast<SurvivingOsc*>(self); },
      .attach = OscEntry<&SurvivingOsc::pass<&weft_osc::attach, weft_run>>::call,
      .detach = OscEntry<&SurvivingOsc::pass<&weft_osc::detach, weft_run>>::call,
      .put = OscEntry<&SurvivingOsc::start<&weft_osc::put, weft_buffer>>::call,
      .get = OscEntry<&SurvivingOsc::start<&weft_osc::get, weft_buffer>>::call,
      .update = OscEntry<&SurvivingOsc::start<&weft_osc::update, weft_osc_update>>::call,
      .flush = OscEntry<&SurvivingOsc::flush>::call,
      .flush_local = OscEntry<&SurvivingOsc::flush_local>::call,
      .fence = OscEntry<&SurvivingOsc::fence>::call,
      .lock = OscEntry<&SurvivingOsc::lock>::call,
      .unlock = OscEntry<&SurvivingOsc::unlock>::call,
  };
  if (osc.lock_all != nullptr) {
    table.lock_all = OscEntry<&SurvivingOsc::pass<&weft_osc::lock_all>>::call;
    table.unlock_all = OscEntry<&SurvivingOsc::settle_all<&weft_osc::unlock_all>>::call;
  }
  if (osc.complete != nullptr) {
    table.complete = OscEntry<&SurvivingOsc::settle_all<&weft_osc::complete>>::call;
  }
  if (osc.member != nullptr) {
    table.member = OscEntry<&SurvivingOsc::member>::call;
  }
}

}  // namespace weft
