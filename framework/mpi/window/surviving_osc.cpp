// An osc in front of all others, so that a job which is not fault tolerant pays for none of this.
#include "mpi/window/surviving_osc.hpp"

#include <limits>
#include <map>

#include "mpi/collective/internal.hpp"
#include "mpi/communicator/communicator.hpp"
#include "mpi/window/checker_osc.hpp"
#include "mpi/window/front_osc.hpp"

namespace weft {
namespace {

class SurvivingOsc {
 public:
  SurvivingOsc(Window& window, const weft_osc& osc, weft_osc_window* state)
      : window_(window), behind_(osc, state) {}

  void attach(weft_run memory) { behind_.call<&weft_osc::attach>(memory); }
  void detach(weft_run memory) { behind_.call<&weft_osc::detach>(memory); }

  weft_status put(const weft_buffer* origin, const weft_osc_target* target,
                  weft_completion* completion) {
    return start<&weft_osc::put>(origin, target, completion);
  }
  weft_status get(const weft_buffer* origin, const weft_osc_target* target,
                  weft_completion* completion) {
    return start<&weft_osc::get>(origin, target, completion);
  }
  weft_status update(const weft_osc_update* asked, const weft_osc_target* target,
                     weft_completion* completion) {
    return start<&weft_osc::update>(asked, target, completion);
  }

  void flush_local(int rank) { finish<&weft_osc::flush_local>(rank, rank); }
  void flush(int rank) { settle<&weft_osc::flush>(rank, rank); }
  void unlock(int rank, weft_osc_lock kind) { settle<&weft_osc::unlock>(rank, rank, kind); }
  void unlock_all() { settle<&weft_osc::unlock_all>(WEFT_OSC_ALL_RANKS); }
  void complete() { settle<&weft_osc::complete>(WEFT_OSC_ALL_RANKS); }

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
    involving(rank, [&] { behind_.call<&weft_osc::lock>(rank, kind); });
  }
  void lock_all() { behind_.call<&weft_osc::lock_all>(); }

  /// A rank that has taken its size to the grave passes every check of range.
  void member(int rank, weft_osc_member* member) {
    try {
      behind_.call<&weft_osc::member>(rank, member);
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

  /// Only an operation with a request fails at once, and the core leaves that to the request.
  template <auto entry, class Subject>
  weft_status start(const Subject* subject, const weft_osc_target* target,
                    weft_completion* completion) {
    weft_status status = WEFT_OK;
    Setbacks setbacks;
    setbacks.attempt([&] {
      involving(target->rank, [&] {
        require_living(target->rank);
        status = behind_.call<entry, WEFT_PENDING>(subject, target, completion);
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

  /// For an entry that finishes the operations on `rank`, which may be WEFT_OSC_ALL_RANKS.
  template <auto entry, class... Arguments>
  void finish(int rank, Arguments... arguments) {
    involving(rank, [&] { behind_.call<entry>(arguments...); });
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
  /// By target: why operations that no call has settled could not start.
  std::map<int, Error> refused_;
  OscBehind behind_;
};

}  // namespace

void let_osc_survive(Window& window, weft_osc& table, weft_osc_window*& state) {
  put_in_front<SurvivingOsc>(window, table, state);
}

}  // namespace weft
